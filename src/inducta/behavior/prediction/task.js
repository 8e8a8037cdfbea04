import { actions, button, drag, element, question, shortcut, unsetRange } from "./controls.js";
import { scatter } from "./plot.js";

export function trial({ stimulus, instruction, view, draft }, respond) {
  const began = performance.now();
  const afterChoice = () => {
    const chosen = draft.get();
    const done = (prediction) => respond({ ...chosen, prediction });
    return predict(stimulus[chosen.choice], instruction, view, done);
  };
  // The choice reveals the target, so it stands.
  if (draft.get()) return element("div", {}, ...afterChoice());

  const option = (choice) => {
    const choose = () => {
      draft.set(draft.get() ?? { choice, choice_ms: Math.round(performance.now() - began) });
      stage.replaceChildren(...afterChoice());
      stage.querySelector("input").focus({ preventScroll: true });
    };
    const label = [scatter(stimulus[choice], view).figure, `Function ${choice.toUpperCase()}`];
    return shortcut(choice, button(label, choose, "choice"));
  };
  const stage = element(
    "div",
    {},
    question("Which function would you rather predict?", instruction),
    element("div", { class: "pair" }, option("a"), option("b")),
    element("p", { class: "hint" }, "Click or tap a plot, or press A or B."),
  );
  return stage;
}

function predict(points, instruction, view, done) {
  const { figure, svg, across, up } = scatter(points, view);
  const [min, max] = view.y;
  const x = across(points.target);
  const guess = element("circle", { class: "guess", cx: x, r: 7 });
  const follow = (value) => {
    guess.setAttribute("cy", up(value));
    svg.append(guess);
  };
  const step = ((max - min) / 400).toPrecision(12);
  const { input, next, set } = unsetRange({ min, max, step }, follow, done);
  drag(svg, (event) => {
    const box = svg.getBoundingClientRect();
    set(max - ((max - min) * (event.clientY - box.top)) / box.height);
  });
  svg.append(element("line", { class: "target", x1: x, x2: x, y1: 0, y2: "100%" }));
  figure.classList.add("marking");
  figure.append(input);
  return [
    question("Where does the function cross the dashed line?", instruction),
    figure,
    element("p", { class: "hint" }, "Click or tap at that height, or use the up and down keys."),
    actions(next),
  ];
}
