import {
  actions, button, element, hint, point, question, shortcut, text, unsetRange,
} from "./controls.js";
import { scatter } from "./plot.js";

export function trial({ stimulus, instruction, view, draft }, respond) {
  const began = performance.now();
  const stage = element("div", { class: "stage" });
  const afterChoice = () => {
    const chosen = draft.get();
    const done = (prediction) => respond({ ...chosen, prediction });
    stage.replaceChildren(...predict(stimulus[chosen.choice], instruction, view, done));
    return stage;
  };
  if (draft.get()) return afterChoice();

  const option = (choice) => {
    const choose = () => {
      // The choice reveals the target, so it stands.
      draft.commit({ choice, choice_ms: Math.round(performance.now() - began) });
      afterChoice().querySelector("input").focus({ preventScroll: true });
    };
    const name = text("function", { letter: choice.toUpperCase() });
    return shortcut(choice, button([scatter(stimulus[choice], view).figure, name], choose, "choice"));
  };
  stage.append(
    question(text("choose"), instruction),
    element("div", { class: "pair" }, option("a"), option("b")),
    hint(text("choose_hint"), text("choose_keys")),
  );
  return stage;
}

/** The chosen function with its dashed line, and `guess(value)` to put the ring on that line. */
function marked(points, view) {
  const plot = scatter(points, view);
  const x = plot.across(points.target);
  const ring = element("circle", { class: "guess", cx: x, r: 7 });
  plot.svg.append(element("line", { class: "target", x1: x, x2: x, y1: 0, y2: "100%" }));
  const guess = (value) => {
    ring.setAttribute("cy", plot.up(value));
    plot.svg.append(ring);
  };
  return { ...plot, x, guess };
}

function predict(points, instruction, view, done) {
  const { figure, svg, guess } = marked(points, view);
  const [min, max] = view.y;
  const step = ((max - min) / 400).toPrecision(12);
  const { input, next, set } = unsetRange({ min, max, step }, guess, done);
  point(svg, (event) => {
    const box = svg.getBoundingClientRect();
    set(max - ((max - min) * (event.clientY - box.top)) / box.height);
  });
  figure.classList.add("marking");
  figure.append(input);
  return [
    question(text("predict"), instruction),
    figure,
    hint(text("predict_hint"), text("predict_keys")),
    actions(next),
  ];
}

export function feedback({ stimulus, view, response, truth }) {
  const { figure, svg, up, x, guess } = marked(stimulus[response.choice], view);
  guess(response.prediction);
  const diamond = element("path", { class: "truth", d: "M0-8 8 0 0 8-8 0Z" });
  svg.append(element("svg", { x, y: up(truth.value) }, diamond));
  return [figure, hint(text("feedback"))];
}
