// Screens of text, and the researcher's own words on them.

import { element, pageText } from "./controls.js";
import { isFromProlific, study } from "./identity.js";
import { task } from "./task-script.js";

export const paragraph = (...content) => element("p", {}, ...content);
export const sentence = (key, values) => paragraph(pageText(key, values));
export const screen = (heading, ...content) =>
  element("section", { class: "text" }, element("h1", {}, heading), ...content);

/** An amount in the currency of the bonus. */
export function money(amount) {
  const options = { style: "currency", currency: study.bonus.currency, maximumFractionDigits: 5 };
  return amount.toLocaleString(document.documentElement.lang, options);
}

/** Whom this participant can ask. */
export function contact() {
  const own = study.contact && pageText("ask_contact", study);
  if (isFromProlific) return [pageText("ask_prolific"), own].filter(Boolean).join(" ");
  return own || pageText("ask_sender");
}

/** A trial as the task draws it, which nobody can answer. */
function picture(example) {
  const draft = { get: () => null, set() {}, commit() {} };
  const content = task.trial({ ...example, instruction: "", draft }, () => {});
  const trial = element("div", { class: "sample", inert: true, "aria-hidden": "true" }, content);
  for (const heading of trial.querySelectorAll("h1")) {
    heading.replaceWith(element("div", { class: heading.className }, ...heading.childNodes));
  }
  for (const control of trial.querySelectorAll("[data-focus]")) control.removeAttribute("data-focus");
  return element("figure", {}, trial, element("figcaption", {}, pageText("example_caption")));
}

/** Markdown that the server has turned into safe HTML, with its {contact} and {example}. */
export function prose({ html, example }) {
  const node = element("div", { class: "prose" });
  node.innerHTML = html;
  for (const anchor of node.querySelectorAll("a")) anchor.target = "_blank";
  const words = document.createTreeWalker(node, NodeFilter.SHOW_TEXT);
  while (words.nextNode()) {
    words.currentNode.data = words.currentNode.data.replaceAll("{contact}", contact);
  }
  for (const line of node.querySelectorAll("p")) {
    if (example && line.textContent === "{example}") line.replaceWith(picture(example));
  }
  return node;
}
