import { question, slider } from "./controls.js";
import { scatter } from "./plot.js";

export function trial({ stimulus, instruction, view }, respond) {
  return [
    question("How well could you predict a new point of this function?", instruction),
    scatter(stimulus, view).figure,
    ...slider(["Not at all", "Certainly"], (rating) => respond({ rating })),
  ];
}
