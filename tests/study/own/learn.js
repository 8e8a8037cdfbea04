import { actions, button, element, question } from "./controls.js";

export function trial({ stimulus, instruction }, respond) {
  const option = (guess) => button(`Guess ${guess}`, () => respond({ guess }));
  return [question(`Level ${stimulus.level}`, instruction), actions([0, 1, 5, 13].map(option))];
}

export function feedback({ response, truth }) {
  return element("p", { id: "truth" }, `You said ${response.guess}, and it was ${truth.truth}.`);
}
