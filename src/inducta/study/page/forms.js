// Forms: the comprehension check, questionnaires, and age and gender.
//
// The page checks the answers itself, as the browser would complain in a language of its own.

import { actions, button, element, numeral, pageText } from "./controls.js";
import { prose, screen, sentence } from "./prose.js";

const MAX_TEXT = 2000;
let count = 0;

/** An answer that cannot be taken, with the reason as its message. */
class Mistake extends Error {}

const clean = (words) => words.replace(/(?!\n)[\p{Cc}\p{Cs}]/gu, " ").trim();

function title({ text, required }) {
  return [text, required === false && element("span", { class: "small" }, ` ${pageText("optional")}`)];
}

function tickBox(type, name, ...label) {
  return element("label", { class: "option" }, element("input", { type, name }), ...label);
}

// Each kind of item gives its `node`, and `read()` for its answer or null.

function ticks(item, labels, kind = "options") {
  const name = `item${count++}`;
  const boxes = labels.map((label) => tickBox(item.multiple ? "checkbox" : "radio", name, label));
  const legend = element("legend", {}, title(item));
  const node = element("fieldset", {}, legend, element("div", { class: kind }, boxes));
  const ticked = () => [...boxes.keys()].filter((i) => boxes[i].firstChild.checked);
  return { node, ticked };
}

function choice(item) {
  const { node, ticked } = ticks(item, item.labels);
  return { node, read: () => (ticked().length ? ticked().map((i) => item.options[i]) : null) };
}

function scale(item) {
  const steps = Array.from({ length: item.max - item.min + 1 }, (_, i) => item.min + i);
  const allNamed = item.labels.length === steps.length;
  const { node, ticked } = allNamed ? ticks(item, item.labels) : ticks(item, steps, "steps");
  if (!allNamed && item.labels.length) {
    const end = (step, words) => element("span", {}, `${step}: ${words}`);
    const ends = [end(item.min, item.labels[0]), end(item.max, item.labels[1])];
    node.append(element("div", { class: "ends" }, ends));
  }
  return { node, read: () => steps[ticked()[0]] ?? null };
}

function labelled(item, input) {
  return element("div", {}, element("label", { class: "field" }, element("span", {}, title(item)), input));
}

function text(item) {
  const input = element("textarea", { rows: 3, maxlength: MAX_TEXT });
  return { node: labelled(item, input), read: () => clean(input.value) || null };
}

function parseNumber(typed) {
  const digits = typed.normalize("NFKC").replace(/[٠-٩۰-۹]/g, (digit) => digit.charCodeAt(0) % 16);
  const usesComma = (0.5).toLocaleString(document.documentElement.lang).includes(",");
  // There, 1.000 may well be a thousand.
  if (usesComma && /^-?[1-9]\d{0,2}\.\d{3}$/.test(digits)) return NaN;
  const plain = digits.replace("−", "-").replace(usesComma ? "," : "٫", ".");
  return /^-?(\d{1,15}(\.\d*)?|\.\d+)$/.test(plain) ? Number(plain) : NaN;
}

function number(item) {
  const inputmode = item.whole ? "numeric" : (item.min ?? -1) < 0 ? "text" : "decimal";
  const attributes = { type: "text", name: item.name, inputmode, autocomplete: "off" };
  const input = element("input", { ...attributes, class: "number" });
  const read = () => {
    if (!input.value.trim()) return null;
    const value = parseNumber(input.value.trim());
    if (item.whole && !Number.isInteger(value)) throw new Mistake(pageText("whole_number_needed"));
    if (Number.isNaN(value)) throw new Mistake(pageText("number_needed"));
    const [min, max] = [item.min ?? -Infinity, item.max ?? Infinity];
    if (value < min) throw new Mistake(pageText("number_too_low", { min: numeral(min) }));
    if (value > max) throw new Mistake(pageText("number_too_high", { max: numeral(max) }));
    return value;
  };
  return { node: labelled(item, input), read };
}

function gender() {
  const kinds = { woman: "woman", man: "man", non_binary: "non-binary", own_words: "", not_said: "" };
  const keys = Object.keys(kinds);
  const { node, ticked } = ticks({ text: pageText("gender") }, keys.map((key) => pageText(key)));
  const input = element("input", { type: "text", maxlength: 100 });
  const own = Object.assign(labelled({ text: pageText("own_words_field") }, input), { hidden: true });
  node.querySelectorAll(".option")[keys.indexOf("own_words")].after(own);
  node.addEventListener("change", () => (own.hidden = keys[ticked()[0]] !== "own_words"));
  return { node, read: () => (own.hidden ? kinds[keys[ticked()[0]]] : clean(input.value)) || null };
}

/** A form that only its button sends. `onSubmit` gets an answer for each field. */
function form(fields, label, onSubmit) {
  const answerTo = ({ node, read, required }) => {
    try {
      if (required && read() === null) throw new Mistake(pageText("answer_needed"));
      return read();
    } catch (error) {
      if (!(error instanceof Mistake)) throw error;
      node.append(element("p", { class: "mistake", role: "alert" }, error.message));
      return undefined;
    }
  };
  const submit = button(label, () => {
    for (const note of document.querySelectorAll(".mistake")) note.remove();
    const answers = fields.map(answerTo);
    const wrong = fields[answers.indexOf(undefined)];
    if (wrong) wrong.node.querySelector("input, textarea").focus();
    else onSubmit(answers);
  });
  const onkeydown = (event) => {
    if (event.key !== "Enter" || !event.target.matches("input")) return;
    event.preventDefault();
    const next = fields[fields.findIndex(({ node }) => node.contains(event.target)) + 1];
    if (!event.repeat) (next?.node.querySelector("input, textarea") ?? submit).focus();
  };
  const onsubmit = (event) => event.preventDefault();
  return element("form", { onkeydown, onsubmit }, fields.map(({ node }) => node), actions(submit));
}

/** The questions of the comprehension check. `onSubmit` gets the place of each chosen option. */
export function quizForm(questions, onSubmit) {
  const fields = questions.map((question) => {
    const { node, ticked } = ticks(question, question.options);
    return { node, read: () => ticked()[0] ?? null, required: true };
  });
  return form(fields, pageText("quiz_submit"), onSubmit);
}

export function questionnaire(session, { name, title, instructions, items }) {
  const kinds = { choice, scale, number, text };
  const fields = items.map((item) => ({ ...kinds[item.type](item), required: item.required }));
  const submit = (answers) =>
    session.keep(`form ${name}`, Object.fromEntries(items.map((item, i) => [item.name, answers[i]])));
  return screen(
    title || pageText("questionnaire_heading"),
    prose({ html: instructions }),
    form(fields, pageText("continue"), submit),
  );
}

export function about(session) {
  const age = number({ name: "age", text: pageText("age"), min: 1, max: 120, whole: true });
  return screen(
    pageText("about_heading"),
    sentence("about_text"),
    form([age, gender()], pageText("finish"), ([age, gender]) => session.finish({ age, gender })),
  );
}
