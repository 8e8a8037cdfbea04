// The screens of a block: its opening, its trials and their feedback.

import { actions, button, element, numeral, pageText } from "./controls.js";
import { memory, study } from "./identity.js";
import { prose, screen, sentence } from "./prose.js";
import { task } from "./task-script.js";

/** Whether this trial begins a block that has something to say first. */
export function opensBlock(session, position) {
  const { trials } = session.state;
  if (position > 0 && trials[position - 1].block === trials[position].block) return false;
  const { instructions, practice, break_seconds } = session.block(position);
  const endsPractice = position > 0 && session.block(position - 1).practice;
  const speaks = instructions.html || practice || break_seconds || endsPractice;
  return Boolean(speaks) && memory.get("opened") !== position;
}

/** Keep `onward` disabled until the break is over. A reload does not start it again. */
function countdown(seconds, name, onward) {
  if (!memory.get(name)) memory.set(name, Date.now() + 1000 * seconds);
  const line = element("p", { role: "timer" });
  const tick = () => {
    const left = Math.min(Math.ceil((memory.get(name) - Date.now()) / 1000), Math.ceil(seconds));
    onward.disabled = left > 0;
    line.textContent = pageText("break_text", { seconds: Math.max(left, 0) });
    if (left > 0) setTimeout(tick, 250);
  };
  tick();
  return line;
}

export function opening(session, position) {
  const { instructions, practice, break_seconds } = session.block(position);
  const endsPractice = !practice && position > 0 && session.block(position - 1).practice;
  const onward = button(pageText("continue"), () => session.keep("opened", position));
  const heading = practice ? "practice_heading" : break_seconds ? "break_heading" : "block_heading";
  return screen(
    pageText(heading),
    practice && sentence("practice_text"),
    endsPractice && sentence("practice_over"),
    prose(instructions),
    break_seconds > 0 && countdown(break_seconds, `break ${position}`, onward),
    actions(onward),
  );
}

function plotSize() {
  const box = document.querySelector("main :is(.plot > svg, canvas)")?.getBoundingClientRect();
  return box && { plot_width: Math.round(box.width), plot_height: Math.round(box.height) };
}

export function trial(session, position) {
  const { trials } = session.state;
  const { stimulus, instruction, block } = trials[position];
  const before = trials[position - 1];
  const previous = before?.block === block ? before?.stimulus : undefined;
  const began = performance.now();
  const respond = (response) =>
    session.answer(position, response, performance.now() - began, plotSize());
  const draft = session.draft(position);
  const given = { stimulus, instruction, previous, before: before?.stimulus, draft };
  const content = task.trial({ ...given, view: session.block(position).view }, respond);
  return element("section", { class: "trial" }, content);
}

export function feedback(session) {
  const { position, response, truth, correct, points, score } = session.state.feedback;
  const { stimulus } = session.state.trials[position];
  const { view } = session.block(position);
  const verdict = correct === null ? "feedback_heading" : correct ? "correct" : "incorrect";
  const won = [pageText("points_won", { points: numeral(points ?? 0) })];
  if (score !== null) won.push(pageText("points_total", { points: numeral(score) }));
  // A point for each right answer says nothing new, unless it is worth money.
  const showsPoints = points !== null && (correct === null || study.bonus);
  const onward = button(pageText("continue"), () => session.keep("read", position));
  onward.toggleAttribute("data-focus");
  onward.setAttribute("aria-describedby", "question");
  return element(
    "section",
    { class: "trial feedback" },
    element("h1", { id: "question", class: `question ${verdict}` }, pageText(verdict)),
    task.feedback?.({ stimulus, view, response, truth, correct }),
    showsPoints && element("p", { class: "won" }, won.join(" · ")),
    actions(onward),
  );
}
