// A jsPsych plugin that shows one trial of an Inducta task, with the task's own script.

import { actions, button, element, pageText, useTexts } from "./controls.js";
import settings from "./settings.js";
import "./shield.js";
import * as task from "./task.js";

const { ParameterType } = jsPsychModule;

useTexts(settings.texts);
document.documentElement.lang ||= settings.language;

const sameValues = (a, b) => Object.keys(a).every((key) => a[key] === b[key]);
let last = {};

export default class InductaTrial {
  static info = {
    name: "inducta",
    version: "1.0.0",
    parameters: {
      /** One item of a list in stimuli.json. */
      trial: { type: ParameterType.OBJECT, default: undefined },
    },
    data: {
      id: { type: ParameterType.STRING },
      response: { type: ParameterType.OBJECT },
      rt: { type: ParameterType.INT },
      /** Only where the trial has feedback. */
      correct: { type: ParameterType.BOOL },
    },
  };

  trial(display, { trial }) {
    const { id, instruction, inducta = {}, ...stimulus } = trial;
    const { block, view = settings.view, feedback = [] } = inducta;
    const before = last.stimulus;
    const previous = last.block === block ? before : undefined;
    last = { block, stimulus };

    const show = (kind, ...content) => {
      const section = element("section", { class: kind }, content);
      display.replaceChildren(element("div", { class: "inducta", dir: settings.direction }, section));
      section.querySelector("[data-focus]")?.focus({ preventScroll: true });
    };
    let kept = null;
    const draft = {
      get: () => kept,
      set: (value) => (kept = value),
      commit: (part) => (kept ??= part),
    };

    return new Promise((finish) => {
      const began = performance.now();
      const respond = (response) => {
        const data = { id, response, rt: Math.round(performance.now() - began) };
        const outcome = feedback.find((one) => sameValues(one.response, response));
        if (!outcome) return finish(data);
        const { truth, correct } = outcome;
        const verdict = correct === null ? "feedback_heading" : correct ? "correct" : "incorrect";
        const onward = button(pageText("continue"), () => finish({ ...data, correct }));
        onward.toggleAttribute("data-focus");
        show(
          "trial feedback",
          element("h1", { id: "question", class: `question ${verdict}` }, pageText(verdict)),
          task.feedback?.({ stimulus, view, response, truth, correct }),
          actions(onward),
        );
      };
      show("trial", task.trial({ stimulus, instruction, previous, before, draft, view }, respond));
    });
  }
}
