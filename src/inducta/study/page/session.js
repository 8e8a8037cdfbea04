// Where the participant stands, and what the server has yet to acknowledge.
//
// An answer is written to the browser's store before anything else happens, and stays there until
// the study ends. Whatever the server says it lacks is sent again.

import { Refusal, call, network } from "./connection.js";
import { link, listVisit, memory, study } from "./identity.js";

const BATCH = 20;
const LONGEST_MS = 2 ** 31 - 1;
const MOST_CONFLICTS = 5;

export const BEGUN = ["instructions", "trials", "complete", "failed_comprehension"];

const keeps = (whole, part) =>
  Object.keys(part).every((key) => !(key in whole) || whole[key] === part[key]);

export class Session {
  state = { stage: "waiting" };
  /** Counts the times that another browser's choice has replaced this one's. */
  overruled = 0;
  #reached = 0;
  #sending = false;

  /** `onChange` is called whenever there may be something new to show. */
  constructor(onChange) {
    this.onChange = onChange;
  }

  async start() {
    memory.watch((name) => {
      if (name === "stage") this.act("resume", link);
      else if (this.state.stage === "trials") this.#advance();
    });
    if (memory.get("withdrawing")) return this.withdraw();
    const saved = memory.get("state");
    this.isNewBrowser = !saved;
    const goOnOffline = () => {
      const sameLink = memory.get("secret") === (link.SESSION_ID ?? "");
      if (saved && sameLink && this.state.stage === "waiting") this.#adopt(saved);
    };
    network.addEventListener("lost", goOnOffline, { once: true });
    this.onChange();
    await this.act("resume", link);
  }

  /** The first trial that has no answer, here or on the server. */
  get position() {
    this.#reached = Math.max(this.#reached, this.state.answered);
    while (memory.get(`answer ${this.#reached}`)) this.#reached++;
    return this.#reached;
  }

  get ending() {
    return memory.get("ending");
  }

  /** The settings of the block that a trial belongs to. */
  block(position) {
    return this.state.blocks[this.state.trials[position].block ?? ""];
  }

  /** Whether the last answer earns feedback that is still unread. */
  get owesFeedback() {
    const last = this.position - 1;
    const trial = this.state.trials[last];
    const earns = trial && !trial.instruction && this.block(last).feedback;
    return Boolean(earns) && memory.get("read") !== last;
  }

  /** Whether nothing can be shown until the server replies. */
  get isWaiting() {
    const { stage, feedback, trials, more } = this.state;
    if (stage !== "trials") return false;
    if (this.owesFeedback) return feedback?.position !== this.position - 1;
    return more && this.position >= trials.length;
  }

  /** The first unanswered questionnaire of those that come "before" or "after" the trials. */
  questionnaire(when) {
    const done = (name) => this.state.questionnaires.includes(name) || memory.get(`form ${name}`);
    return study.questionnaires.find((form) => form.when === when && !done(form.name));
  }

  /** Send a request whose reply is the new state. */
  async act(action, body) {
    try {
      this.#adopt(await call(action, body));
    } catch (error) {
      this.#stop(error);
    }
  }

  /**
   * Where a trial of several steps keeps its earlier ones, so that a reload cannot undo them.
   * `commit` also fixes them on the server, as part of the response, for every other browser.
   */
  draft(position) {
    const name = `draft ${position}`;
    const commit = (part) => {
      if (memory.get(name)) return;
      memory.set(name, part);
      this.keep("commit", { position, part });
    };
    return { get: () => memory.get(name), set: (value) => memory.set(name, value), commit };
  }

  answer(position, response, milliseconds, display) {
    if (position === this.position) {
      const rt_ms = Math.min(Math.round(milliseconds), LONGEST_MS);
      const reloaded = memory.get("reloaded") === position;
      const details = { rt_ms, reloaded, task_version: study.task_version, ...display };
      memory.set(`answer ${position}`, { position, response, ...details });
    }
    this.#advance();
  }

  /** Remember something that the participant has done, and move on. */
  keep(name, value) {
    memory.set(name, value);
    this.#advance();
  }

  finish(details) {
    this.keep("ending", this.ending ?? details);
  }

  async withdraw() {
    memory.set("withdrawing", true);
    this.state = { stage: "withdrawing" };
    this.onChange();
    await this.act("withdraw");
    memory.set("withdrawing", null);
  }

  #advance() {
    this.onChange();
    this.#send();
  }

  #adopt(state) {
    if (this.state.stage === "withdrawing" && state.stage !== "withdrawn") return;
    this.state = state;
    this.#reached = 0;
    listVisit(BEGUN.includes(state.stage));
    memory.set("secret", link.SESSION_ID ?? "");
    memory.set("stage", `${state.stage} ${state.tries}`);
    if (state.stage === "trials") {
      this.#honour(state.committed);
      memory.set("state", { ...state, committed: null });
    } else {
      memory.keepOnly("stage", "secret");
    }
    this.#advance();
  }

  /** Take in a reply that brings feedback or further trials. */
  #extend(state, { first, trials, ...progress }) {
    Object.assign(state, progress, { trials: [...state.trials.slice(0, first), ...trials] });
    if (state === this.state) memory.set("state", { ...state, committed: null });
  }

  /** Let the part of the next response that the server holds stand, whatever was done here. */
  #honour(committed) {
    if (!committed) return;
    const position = this.state.answered;
    const [draft, answer] = ["draft", "answer"].map((kind) => memory.get(`${kind} ${position}`));
    if (draft && keeps(draft, committed)) return;
    memory.set(`draft ${position}`, committed);
    memory.set("reloaded", position);
    if (answer && !keeps(answer.response, committed)) memory.set(`answer ${position}`, null);
    this.#reached = 0;
    this.overruled++;
  }

  #stop(error) {
    if (!(error instanceof Refusal)) throw error;
    this.state = { stage: "refused", refusal: error, preview: this.state.preview };
    this.onChange();
  }

  #unsent(limit) {
    const { answered, trials } = this.state;
    const answers = [];
    while (answers.length < Math.min(limit, trials.length - answered)) {
      const answer = memory.get(`answer ${answered + answers.length}`);
      if (!answer) break;
      answers.push(answer);
    }
    return answers;
  }

  /** The next request, if any. `name` is where its content is kept, and `size` its answers. */
  #request(limit) {
    const { state } = this;
    const known = state.trials.length;
    const unstored = study.questionnaires.filter(({ name }) => !state.questionnaires.includes(name));
    const form = unstored.find(({ name }) => memory.get(`form ${name}`));
    if (form) {
      const name = `form ${form.name}`;
      const body = { name: form.name, answers: memory.get(name) };
      return { name, send: async () => Object.assign(state, await call("questionnaire", body)) };
    }
    const answers = this.#unsent(limit);
    if (answers.length) {
      const send = async () => {
        if (this.isWaiting) this.#extend(state, await call("answers", { answers, known }));
        else Object.assign(state, await call("answers", { answers }));
      };
      return { name: `answer ${state.answered}`, size: answers.length, send };
    }
    const commit = memory.get("commit");
    if (commit?.position === state.answered && state.commitSent !== commit.position) {
      const send = async () => {
        const { answered, committed } = await call("commit", commit);
        Object.assign(state, { answered, commitSent: commit.position });
        if (state === this.state) this.#honour(committed);
      };
      return { name: "commit", send };
    }
    if (this.isWaiting || (state.more && state.answered >= known)) {
      return { send: async () => this.#extend(state, await call("progress", { known })) };
    }
    if (this.ending && state.answered === known && !unstored.length) {
      return { name: "ending", send: async () => this.#adopt(await call("finish", this.ending)) };
    }
    return null;
  }

  async #send() {
    if (this.#sending) return;
    this.#sending = true;
    let [limit, conflicts] = [BATCH, 0];
    while (this.state.stage === "trials") {
      const request = this.#request(limit);
      if (!request) break;
      try {
        await request.send();
        conflicts = 0;
        this.onChange();
      } catch (error) {
        if ([401, 409].includes(error.status) && conflicts++ < MOST_CONFLICTS) {
          await this.act("resume", link);
        } else if (request.size > 1) {
          limit = 1;
        } else {
          // What can never be stored is asked for again after a reload.
          if (request.name && [413, 422].includes(error.status)) memory.set(request.name, null);
          this.#stop(error);
        }
      }
    }
    this.#sending = false;
  }
}
