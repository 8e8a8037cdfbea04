// Show the screen that the session calls for.

import { network } from "./connection.js";
import { button, pageText } from "./controls.js";
import * as endings from "./endings.js";
import { about, questionnaire } from "./forms.js";
import { become, isPreview, isShared, memory, recognize, study } from "./identity.js";
import { previewBar } from "./preview.js";
import { screen, sentence } from "./prose.js";
import { consent, instructions, who } from "./screens.js";
import { BEGUN, Session } from "./session.js";
import "./shield.js";
import { faults, load, report, reportError } from "./task-script.js";
import * as trials from "./trials.js";

const PATIENCE_MS = 600;

const session = new Session(update);
const main = document.querySelector("main");
const byId = (id) => document.getElementById(id);
const waiting = () => screen(pageText("waiting"), sentence("keep_open"));
const withdrawing = () => screen(pageText("deleting"), sentence("keep_open"));
const stages = { waiting, consent, instructions, withdrawing, ...endings };
const withdraw = button(pageText("withdraw"), () => endings.confirmWithdrawal(session), "quiet");
let showing = null;
let hasLanded = false;
let trouble = null;

/** A name for what is due, and a function that builds it. */
function due() {
  const { state } = session;
  if (faults.message) {
    const refusal = { detail: faults.message };
    return ["fault", () => endings.refused({ state: { ...state, refusal } })];
  }
  if (state.stage !== "trials") {
    return [`${state.stage} ${state.tries}`, () => stages[state.stage](session, detour)];
  }
  const { position } = session;
  const ask = (form) => [`form ${form.name}`, () => questionnaire(session, form)];
  if (session.questionnaire("before")) return ask(session.questionnaire("before"));
  if (session.isWaiting) return [`pause ${position}`, waiting];
  if (session.owesFeedback) return [`feedback ${position}`, () => trials.feedback(session)];
  if (position < state.trials.length) {
    if (trials.opensBlock(session, position)) {
      return [`opening ${position}`, () => trials.opening(session, position)];
    }
    return [`trial ${position} ${session.overruled}`, () => trials.trial(session, position)];
  }
  if (session.questionnaire("after")) return ask(session.questionnaire("after"));
  if (!session.ending && study.demographics) return ["about", () => about(session)];
  return ["saving", () => endings.saving(session)];
}

function show(content) {
  main.replaceChildren(content);
  main.inert = false;
  const first = content.querySelector("[data-focus]") ?? content.querySelector("h1");
  if (first?.matches("h1")) first.tabIndex = -1;
  first?.focus({ preventScroll: true });
  scrollTo(0, 0);
}

/** Show a screen that the session knows nothing of, until the session next changes. */
function detour(content) {
  showing = null;
  show(content);
}

function update() {
  const { state } = session;
  if (state.refusal && !state.refusal.reason) report(`The server refused: ${state.refusal.message}`);
  const [name, build] = due();
  showNotice();
  if (name === showing) return;
  showing = name;
  if (!hasLanded && state.stage !== "waiting") {
    hasLanded = true;
    const maybeSeen = name.startsWith("trial") || (state.stage === "trials" && session.isNewBrowser);
    if (maybeSeen) memory.set("reloaded", session.position);
  }
  if (name.startsWith("pause")) {
    // The reply nearly always comes at once, and a screen in between would only flicker.
    main.inert = true;
    setTimeout(() => showing === name && show(build()), PATIENCE_MS);
    return;
  }
  showFrame(name);
  try {
    show(build());
  } catch (error) {
    reportError(error);
  }
}

function showFrame(name) {
  const { state } = session;
  const during = /^(trial|feedback) /.test(name);
  const number = during && session.position + (name.startsWith("trial") ? 1 : 0);
  byId("count").textContent = during ? pageText("count", { number, total: state.total }) : "";
  Object.assign(byId("progress"), during && { max: state.total, value: session.position });
  byId("progress").hidden = !during;
  withdraw.hidden = !BEGUN.includes(state.stage);
  if ((isPreview || state.preview) && !document.querySelector(".preview")) {
    withdraw.before(previewBar(session, detour));
  }
}

function showNotice() {
  const saved = session.state.stage === "trials" ? "offline_saved" : "offline";
  const lost = session.isWaiting ? "offline_waiting" : saved;
  const words = trouble ? pageText(trouble === "busy" ? "busy" : lost) : "";
  if (byId("notice").textContent !== words) byId("notice").textContent = words;
}

for (const type of ["lost", "busy", "found"]) {
  network.addEventListener(type, () => {
    trouble = type === "found" ? null : type;
    showNotice();
  });
}

// Keep a copy of the page, so that a reload works without a network. Browsers allow it over HTTPS.
async function keepCopy() {
  try {
    await navigator.serviceWorker.register("worker.js");
    await (await caches.open(new URL(".", location).pathname)).addAll(["./", ...study.files]);
  } catch {
    // Answers still survive the reload, and are sent when the page next opens.
  }
}

async function start() {
  withdraw.hidden = true;
  document.querySelector("footer").append(withdraw);
  if (!recognize()) {
    if (!isShared) return show(endings.refused({ state: { refusal: { reason: "wrong_link" } } }));
    become(await new Promise((choose) => show(who(choose, show))));
  }
  await load();
  faults.addEventListener("fault", update);
  session.start();
  keepCopy();
}

start();
