import { actions, button, element, question, shortcut, slider } from "./controls.js";

export function trial({ stimulus, instruction, previous, view }, respond) {
  const { examples, target } = stimulus;
  const fresh = String(previous?.examples) !== String(examples);
  const heading = question(
    view.rating ? "How likely is it to accept this number?" : "Does it accept this number too?",
    instruction,
  );
  heading.append(" ", element("span", { class: "tile target" }, target));
  const shown = element(
    "div",
    { class: fresh ? "examples new" : "examples" },
    element("p", {}, fresh ? element("b", {}, "A new program") : "This program", " accepts:"),
    element(
      "ul",
      { class: "tiles" },
      examples.map((number) => element("li", { class: "tile" }, number)),
    ),
  );
  if (view.rating) {
    const ends = ["Certainly not", "Certainly"];
    return [shown, heading, ...slider(ends, (rating) => respond({ rating: rating / 100 }))];
  }
  const reply = (label, yes) =>
    shortcut(label[0], button(label, () => respond({ yes }), "secondary"));
  return [
    shown,
    heading,
    actions(reply("Yes", true), reply("No", false)),
    element("p", { class: "hint" }, "You can also press Y or N."),
  ];
}
