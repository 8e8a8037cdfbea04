import { actions, button, element, hint, question, shortcut, slider, text } from "./controls.js";

function program(examples, fresh) {
  const tiles = examples.map((item) => element("li", { class: "tile" }, item));
  return element(
    "div",
    { class: fresh ? "stimulus examples new" : "stimulus examples" },
    element("p", {}, fresh ? element("b", {}, text("new_program")) : text("same_program")),
    element("ul", { class: "tiles" }, tiles),
  );
}

export function trial({ stimulus, instruction, previous, view }, respond) {
  const { examples, target } = stimulus;
  const shown = program(examples, String(previous?.examples) !== String(examples));
  const heading = question(text(view.question), instruction);
  heading.append(" ", element("span", { class: "tile target" }, target));
  if (view.rating) {
    const ends = [text("low"), text("high")];
    return [shown, heading, ...slider(ends, (rating) => respond({ rating: rating / 100 }))];
  }
  const keys = { yes: text("yes")[0].toUpperCase(), no: text("no")[0].toUpperCase() };
  const hasKeys = keys.yes !== keys.no;
  const reply = (name) => {
    const control = button(text(name), () => respond({ yes: name === "yes" }), "secondary");
    return hasKeys ? shortcut(keys[name], control) : control;
  };
  return [shown, heading, actions(reply("yes"), reply("no")), hasKeys && hint("", text("keys", keys))];
}

export function feedback({ stimulus, truth }) {
  const verdict = text(truth.accepted ? "accepted" : "rejected", stimulus);
  return [program(stimulus.examples, false), element("p", {}, element("b", {}, verdict))];
}
