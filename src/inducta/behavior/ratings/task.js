import { element, question, slider, text } from "./controls.js";
import { scatter } from "./plot.js";

export function trial({ stimulus, instruction, view }, respond) {
  return [
    question(text("question"), instruction),
    scatter(stimulus, view).figure,
    ...slider([text("low"), text("high")], (rating) => respond({ rating })),
  ];
}

export function feedback({ stimulus, view, response, truth }) {
  const { figure, curve } = scatter(stimulus, view);
  curve(truth);
  return [figure, element("p", {}, text("feedback", response))];
}
