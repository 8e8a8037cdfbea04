// Who is at this browser, and what the browser remembers for them.
//
// A link with a secret names one person. Any other may be opened by several in turn, so there only
// the tab's own history says who it is, and someone who opens the link anew is asked.

export const study = JSON.parse(document.getElementById("study").textContent);

const query = new URLSearchParams(location.search);
export const link = Object.fromEntries(
  ["PROLIFIC_PID", "STUDY_ID", "SESSION_ID", "prolific_token", "preview", "condition"]
    .filter((name) => query.has(name))
    .map((name) => [name, query.get(name)]),
);

const isFilled = (value) => Boolean(value?.trim()) && !/[{}%<>\ufffd]/.test(value);
export const isPreview = "preview" in link;
export const isShared = !isPreview && !(isFilled(link.PROLIFIC_PID) && isFilled(link.SESSION_ID));
export const isFromProlific = Boolean(
  link.PROLIFIC_PID && (link.STUDY_ID || /^[0-9a-f]{24}$|[{%]/.test(link.PROLIFIC_PID)),
);

// Each preview keeps to its own tab. Memory stands in for whatever the browser will not keep, so a
// full or blocked store only costs the ability to reload.
const store = () => (isPreview ? sessionStorage : localStorage);
const spare = new Map();

function read(key) {
  try {
    return spare.get(key) ?? JSON.parse(store().getItem(key));
  } catch {
    return null;
  }
}

function write(key, value) {
  spare.delete(key);
  try {
    if (value === null) store().removeItem(key);
    else store().setItem(key, JSON.stringify(value));
  } catch {
    spare.set(key, value);
  }
}

function erase(start, kept = []) {
  const keys = [...spare.keys()];
  try {
    keys.push(...Object.keys(store()));
  } catch {
    // The store is blocked, and holds nothing.
  }
  for (const key of keys) {
    if (key.startsWith(start) && !kept.includes(key.slice(start.length))) write(key, null);
  }
}

function randomHex(bytes) {
  const random = crypto.getRandomValues(new Uint8Array(bytes));
  return Array.from(random, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

// Studies on one host share the browser's store, so every key names the study and the person.
const root = `inducta/${study.id}${new URL(".", location).pathname}`;
const byLink = link.PROLIFIC_PID ? encodeURIComponent(`id ${link.PROLIFIC_PID}`) : "link";
const visitsKey = `${root}${byLink}/visits`;
const prefixOf = (who) => `${root}${who}/${study.fingerprint}/`;
let person;
export let token;

/** Those who have begun through this link, each with the time at which they did. */
export function visits() {
  // The first release kept one person for each link, and no list.
  const stage = read(`${prefixOf(byLink)}stage`) ?? "consent";
  const unlisted = !/^(consent|declined|withdrawn)/.test(stage) && !read(`${prefixOf(byLink)}secret`);
  return read(visitsKey) ?? (unlisted ? [{ person: byLink }] : []);
}

/** Keep this person among the visits, or take them off. */
export function listVisit(listed) {
  if (!isShared) return;
  const own = visits().find((visit) => visit.person === person) ?? { person, began: Date.now() };
  const others = visits().filter((visit) => visit.person !== person);
  write(visitsKey, listed ? [...others, own] : others);
}

// A tab remembers who used it last, as its Back button leads to the pages of those before them.
// Its session holds only the tab's name: Firefox gives a page that comes back its old session.
function tabKey() {
  try {
    sessionStorage[`${root}tab`] ??= randomHex(4);
    return `${root}tab ${sessionStorage[`${root}tab`]}`;
  } catch {
    // The store is blocked, and holds no earlier person's token either.
    return `${root}tab`;
  }
}

const claimTab = (who) => write(tabKey(), who);

/** Whether this page of the tab's history was someone else's. */
function isLeftBehind() {
  const [known, latest] = [history.state?.person, read(tabKey())];
  return !isPreview && Boolean(known) && latest !== null && latest !== known;
}

// The browser may bring a page back as it was, without loading it. It could be someone else's, and
// its trial's clock has run on in the meantime.
addEventListener("pageshow", ({ persisted }) => {
  if (!persisted) return;
  document.body.hidden = true;
  location.reload();
});

/** Go on as an earlier visitor, or as someone new. */
export function become(who = `${byLink}-${randomHex(4)}`) {
  person = who;
  // With the fragment, opening the link again is a new visit and not a reload.
  history.replaceState({ person }, "", "#started");
  claimTab(person);
  if (isShared) link.earlier_in_browser = visits().length;
  if (!read(`${root}${person}/token`)) write(`${root}${person}/token`, randomHex(32));
  token = read(`${root}${person}/token`);
}

/** Work out who this is, and say whether that could be done without asking. */
export function recognize() {
  const known = isLeftBehind() ? undefined : history.state?.person;
  if (isPreview && !known) erase(root);
  if (!isShared && !isLeftBehind()) become(byLink);
  else if (isShared && (known || !visits().length)) become(known);
  else if (!history.state?.person) claimTab("");
  return person !== undefined;
}

/** Load the page as if its link had just been opened. */
export function leave() {
  history.replaceState(null, "");
  location.reload();
}

export const memory = {
  get: (name) => read(prefixOf(person) + name),
  set: (name, value) => write(prefixOf(person) + name, value),
  keepOnly: (...names) => erase(prefixOf(person), names),
  forget: () => erase(`${root}${person}/`),
  /** Call `listener(name)` when another tab changes something. */
  watch(listener) {
    addEventListener("storage", ({ key, newValue }) => {
      if (key === `${root}${person}/token` && newValue) location.reload();
      else if (key?.startsWith(prefixOf(person)) && newValue) listener(key.split("/").pop());
    });
  },
};
