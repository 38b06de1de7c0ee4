// The labels and undos that the user has made. Each is stored in the browser first, and then sent, in order,
// until the server answers. The server applies a change once, however often it arrives.

import { Failure, knownAuthor, randomName, request, withConfirmation } from "./client.js";
import { remembered } from "./remembered.js";

const PATIENCE_MS = 10_000;
const PAUSE_MS = 2_000;
/** This many saved entries are kept, so that they can be undone. */
const MOST_SAVED = 200;

/**
 * @typedef {object} Entry A label, or the undo of one.
 * @property {string} key The id of its request.
 * @property {"waiting" | "saved" | "refused" | "cancelled"} state
 * @property {"label" | "review"} screen
 * @property {string} author
 * @property {string} id The id of the text.
 * @property {string[]} labels
 * @property {string} excerpt The start of the text, which is dropped once the entry is saved.
 * @property {number} seen The revision at which the user saw the text.
 * @property {string} [undoes] The key of the entry that this one takes back.
 * @property {number} [revision] The revision that it made, if it made one.
 * @property {string} [reason] Why it was refused.
 */

/** @type {ReturnType<typeof remembered<Entry>>} */
const stored = remembered("outbox");
/** @type {((settled?: Entry) => void)[]} */
const listeners = [];
/** @type {Failure | null} Why the first waiting entry has not gone through. */
export let obstacle = null;
let sending = false;
let endPause = () => {};

/**
 * Lists the entries that are in a state, oldest first.
 * @param {Entry["state"]} state
 */
export const entries = (state) => stored.read().filter((entry) => entry.state === state);

/**
 * Calls a function after each change. If an entry has just stopped waiting, the function is given it.
 * @param {(settled?: Entry) => void} listener
 */
export const onChange = (listener) => listeners.push(listener);

/** @param {Entry} [settled] */
function announce(settled) {
  for (const listener of listeners) listener(settled);
}

/**
 * Queues labels for the text in an element that has `data-id`.
 * @param {Entry["screen"]} screen
 * @param {HTMLElement} card
 * @param {string[]} labels
 * @param {number} seen
 */
export function sendLabels(screen, card, labels, seen) {
  const text = [...(card.querySelector(".text")?.textContent ?? "").trim()];
  const excerpt = text.slice(0, 80).join("") + (text.length > 80 ? "…" : "");
  return add({ screen, id: JSON.parse(String(card.dataset.id)), labels, excerpt, seen });
}

/**
 * Queues the undo of a label, which may itself still be waiting.
 * @param {Entry} entry
 */
export function takeBack({ key, screen, id, labels, excerpt, seen }) {
  return add({ screen, id, labels, excerpt, seen, undoes: key });
}

/**
 * Returns the user's latest label from a screen that can still be taken back.
 * @param {Entry["screen"]} screen
 */
export function lastLabel(screen) {
  const own = stored.read().filter((entry) => entry.screen === screen && entry.author === knownAuthor());
  const undone = new Set(own.map((entry) => entry.undoes));
  return own.filter(({ key, state, undoes }) => !undoes && state !== "refused" && !undone.has(key)).at(-1);
}

/**
 * Drops entries, together with the labels that they were to take back.
 * @param {Entry[]} unwanted
 */
export function forget(unwanted) {
  const keys = new Set(unwanted.flatMap((entry) => [entry.key, entry.undoes]));
  stored.write(stored.read().filter((entry) => !keys.has(entry.key)));
  announce();
}

/** @param {Omit<Entry, "key" | "state" | "author">} fields */
function add(fields) {
  /** @type {Entry} */
  const entry = { ...fields, key: randomName(), state: "waiting", author: knownAuthor() };
  stored.write([...stored.read(), entry]);
  announce();
  sendAll();
  return entry;
}

/** Sends the waiting entries, oldest first, so that an undo never overtakes its label. */
export async function sendAll() {
  endPause();
  if (sending) return;
  sending = true;
  try {
    while (entries("waiting").length) await attempt(entries("waiting")[0]);
  } finally {
    sending = false;
    obstacle = null;
    announce();
  }
}

/**
 * Sends one entry and records the outcome, or pauses if it may go through later.
 * @param {Entry} entry
 */
async function attempt(entry) {
  try {
    const update = await send(entry);
    if (!update) settle({ ...entry, state: "cancelled" });
    else settle({ ...entry, state: "saved", excerpt: "", revision: update.revised ? update.revision : 0 });
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    if (error.mayPass) {
      obstacle = error;
      announce();
      await new Promise((resolve) => {
        endPause = () => resolve(null);
        setTimeout(endPause, PAUSE_MS);
      });
    } else {
      const reason = error.code === "cannot_undo" ? "It has been changed again since." : error.message;
      settle({ ...entry, state: "refused", reason });
    }
  }
}

/**
 * Posts an entry, and returns the server's reply, or null if there is nothing to do after all.
 * @param {Entry} entry
 */
function send(entry) {
  /** @type {(route: string, body: object) => Promise<any>} */
  const post = (route, body) =>
    withConfirmation((agreed) =>
      request(route, { ...body, ...agreed, author: entry.author, request_id: entry.key }, PATIENCE_MS),
    );
  const saved = entries("saved");
  if (entry.undoes) {
    const label = saved.find(({ key }) => key === entry.undoes);
    if (!label) return null;
    return label.revision ? post("api/undo", { revision: label.revision }) : { revised: false };
  }
  // The user's own undo has changed the text since it was fetched, and that is no conflict.
  const undos = saved.filter(({ id, undoes }) => undoes && id === entry.id);
  const revision = Math.max(entry.seen, ...undos.map((undo) => undo.revision ?? 0));
  return post("api/relabel", { labels: { [entry.id]: entry.labels }, revision });
}

/**
 * Records that an entry has stopped waiting.
 * @param {Entry} settled
 */
function settle(settled) {
  obstacle = null;
  const all = stored.read().map((entry) => (entry.key === settled.key ? settled : entry));
  const oldest = new Set(all.filter((entry) => entry.state === "saved").slice(0, -MOST_SAVED));
  stored.write(all.filter((entry) => entry.state !== "cancelled" && !oldest.has(entry)));
  announce(settled);
}

addEventListener("online", sendAll);
addEventListener("storage", () => announce());
