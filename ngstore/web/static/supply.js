// The Label screen's supply of cards. A few are fetched ahead, so that the next one appears while the server
// is still learning the last label. The server holds them for this tab, for as long as somebody is using it.

import { idOf } from "./card.js";
import { $, $$, Failure, knownAuthor, randomName, request } from "./client.js";
import { entries, lastLabel } from "./outbox.js";
import { remembered, storeIdentity } from "./remembered.js";

const PATIENCE_MS = 60_000;
/** The hold is renewed this often. A screen that has no text, or has had a failure, asks more often. */
const RENEW_MS = 30_000;
const RETRY_MS = 3_000;
/** After this long without a sign of the user, the hold is left to run out. */
const IDLE_MS = 180_000;
const MOST_SKIPPED = 800;
const MOST_UNSENT = 150;
const EARLIER_LABELLER = "ngstore-earlier-labeller";

/**
 * Two people may give the same name, so each tab is a labeller of its own. A tab that comes back is the same
 * one again, since a request from its last visit may have taken texts after it handed the others back. The
 * name is stored only between visits, so that a duplicated tab does not inherit it.
 */
const labeller = sessionStorage.getItem(EARLIER_LABELLER) ?? randomName();
sessionStorage.removeItem(EARLIER_LABELLER);
/** @type {ReturnType<typeof remembered<{id: string, author: string}>>} */
const skips = remembered("skips");
/** @type {HTMLElement[]} The cards that wait behind the current one. */
let upcoming = [];
/** @type {Set<string>} The texts that the user has passed or gone back to since the last request began. */
const handled = new Set();

/**
 * @typedef {object} Screen
 * @property {() => string | null} currentId The text that is shown, or is to be shown next.
 * @property {(page: Document, asked: string | null, cards: HTMLElement[]) => void} receive Takes a reply. If
 *   `asked` is not null, the cards include that text unless somebody else has taken it.
 */
/** @type {Screen} */
let screen;
let fetching = false;
let outdated = false;
let lastActive = Date.now();
let timer = 0;

export const skippedIds = () =>
  skips
    .read()
    .filter(({ author }) => author === knownAuthor())
    .map(({ id }) => id);
const unsentIds = () =>
  entries("waiting")
    .map(({ id }) => id)
    .slice(-MOST_UNSENT);
const isIdle = () => Date.now() - lastActive > IDLE_MS;
/** Tells whether more cards may come without anybody else doing anything. */
export const isExpecting = () => outdated || unsentIds().length > 0;
export const isLow = () => upcoming.length < 4;

/**
 * Returns the card to show after the text with this id, if one is ready.
 * @param {string} [passedId]
 */
export function nextCard(passedId) {
  if (passedId) handled.add(passedId);
  return upcoming.shift();
}

/**
 * Goes back to an earlier text. The card that was showing comes after it.
 * @param {string} id
 * @param {HTMLElement | null} displaced
 */
export function goBack(id, displaced) {
  handled.add(id);
  upcoming = [...(displaced ? [displaced] : []), ...upcoming].filter((card) => idOf(card) !== id);
}

/** @param {string} id */
export function rememberSkip(id) {
  skips.write([...skips.read(), { id, author: knownAuthor() }].slice(-MOST_SKIPPED));
}

export function forgetSkips() {
  skips.write(skips.read().filter(({ author }) => author !== knownAuthor()));
}

/** Fetches new cards. Calls that arrive during a request are served together by one more request. */
export async function refresh() {
  outdated = true;
  if (fetching) return;
  fetching = true;
  $("#progress").ariaBusy = "true";
  clearTimeout(timer);
  let trouble = "";
  try {
    while (outdated) {
      await fetchCards();
      // This confirms the new cards and frees those that they replaced, as a further fetch would too.
      if (!outdated) await request("hold", { labeller, keep: neededIds() }, PATIENCE_MS);
    }
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    trouble = `New texts cannot be fetched. ${error.message}`;
  } finally {
    fetching = false;
    $("#progress").ariaBusy = null;
    if ($("#trouble").textContent !== trouble) $("#trouble").textContent = trouble;
    timer = setTimeout(() => isIdle() || refresh(), trouble || !screen.currentId() ? RETRY_MS : RENEW_MS);
  }
}

async function fetchCards() {
  outdated = false;
  handled.clear();
  const [current, unsent] = [screen.currentId(), unsentIds()];
  const skip = [...skippedIds(), ...unsent];
  const page = await request("cards", { labeller, current, keep: neededIds(), skip }, PATIENCE_MS);
  if ($("#cards", page).dataset.store !== storeIdentity) return location.reload();
  const cards = $$("article", page).filter((card) => !handled.has(idOf(card)));
  upcoming = cards.filter((card) => idOf(card) !== screen.currentId());
  // A text whose undo was still on its way is not back in the inbox, although nobody has taken it.
  const isSettled = current && !unsent.includes(current) && !handled.has(current);
  screen.receive(page, isSettled ? current : null, cards);
}

/** Lists the texts that the user may reach without another request, or go back to with an undo. */
function neededIds() {
  return [screen.currentId(), ...upcoming.map(idOf), ...unsentIds(), lastLabel("label")?.id].filter(Boolean);
}

/**
 * Starts to supply a screen.
 * @param {Screen} user
 */
export function supply(user) {
  screen = user;
  for (const name of ["keydown", "pointermove", "pointerdown", "wheel", "focus"]) {
    addEventListener(name, noteActivity, { capture: true, passive: true });
  }
  addEventListener("pagehide", handBack);
  addEventListener("pageshow", (event) => event.persisted && resume());
  refresh();
}

function noteActivity() {
  const wasIdle = isIdle();
  lastActive = Date.now();
  if (wasIdle) resume();
}

/** Starts again after an absence, in which colleagues may have been given the cards. */
function resume() {
  sessionStorage.removeItem(EARLIER_LABELLER);
  upcoming = [];
  refresh();
}

/** Hands back the texts of a screen that is being left, except those whose labels are on their way. */
function handBack() {
  sessionStorage.setItem(EARLIER_LABELLER, labeller);
  const body = JSON.stringify({ labeller, keep: unsentIds() });
  const headers = { "content-type": "application/json" };
  fetch("hold", { method: "POST", headers, body, keepalive: true }).catch(() => {});
}
