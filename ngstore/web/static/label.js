// The labelling screen. Each text is shown on a card. A few cards are fetched ahead, so that the next one
// appears while the server is still learning the last label.

import {
  $,
  $$,
  change,
  dismiss,
  element,
  hasCode,
  jsonData,
  notify,
  quoted,
  report,
  request,
} from "./client.js";
import { followLabels } from "./curve.js";

const MAX_MATCHES = 8;
const MAX_SKIPPED = 900;

/** @type {HTMLInputElement} */
const searchBox = $("#find");
/** @type {HTMLInputElement} */
const severalLabels = $("#several");
/** @type {HTMLButtonElement} */
const undoButton = $("#undo");

/** @type {HTMLElement[]} The cards that wait behind the current one. */
let upcoming = [];
/** @type {Set<string>} */
const skippedIds = new Set();
/** @type {Set<string>} The ids that have been labelled here, including those that are not saved yet. */
const labelledIds = new Set();
/** @type {{card: HTMLElement, revision: number}[]} The saved labels, with the latest last. */
const undoStack = [];
/** @type {Set<string>} The labels that are chosen for the current card while "Several labels" is on. */
const chosen = new Set();

/** @returns {HTMLElement | null} */
const currentCard = () => document.querySelector("#card article");
/** @param {HTMLElement} card */
const idOf = (card) => jsonData(card, "id");
/** @param {HTMLElement} button */
const labelOf = (button) => jsonData(button, "label");
const focusText = () => $("#card .text").focus();

let queue = Promise.resolve();
let pendingChanges = 0;

/**
 * Runs a change after all the earlier ones, so that an undo never overtakes the label that it undoes.
 * @param {() => Promise<void>} work
 */
function enqueue(work) {
  pendingChanges += 1;
  queue = queue
    .then(work)
    .catch(report)
    .finally(() => {
      pendingChanges -= 1;
      undoButton.disabled = !undoStack.length && !pendingChanges;
      refresh();
    });
}

/**
 * Makes a card the current one. Without a card, it shows that the next one is loading.
 * @param {HTMLElement} [card]
 */
function display(card) {
  $("#card").replaceChildren(card ?? "");
  $("#labelling").hidden = !card;
  $("#loading").hidden = Boolean(card);
  $("#finished").hidden = true;
  searchBox.value = "";
  chosen.clear();
  drawMatches();
  drawChosen();
  if (card?.querySelector(".suggestions button")) $(".text", card).focus({ preventScroll: true });
  else if (card) searchBox.focus();
}

let refreshing = false;
let stale = false;

/** Fetches new cards. Calls that arrive during a request are served together by one more request. */
async function refresh() {
  stale = true;
  if (refreshing) return;
  refreshing = true;
  try {
    while (stale) {
      stale = false;
      const skip = [...[...skippedIds].slice(-MAX_SKIPPED), ...[...labelledIds].slice(-pendingChanges - 1)];
      const card = currentCard();
      receiveCards(await request("cards", { current: card && idOf(card), skip }));
    }
  } catch (error) {
    report(error, { title: "Try again", run: retry });
  } finally {
    refreshing = false;
  }
}

function retry() {
  dismiss();
  refresh();
}

/**
 * Takes the cards, the counts and the category names from the server's reply.
 * @param {Document} page
 */
function receiveCards(page) {
  const [waiting, documents] = ["waiting", "documents"].map((name) =>
    jsonData($("#cards", page), name).toLocaleString("en"),
  );
  $("#progress").textContent = `${waiting} waiting · ${documents} labelled`;
  followLabels(jsonData($("#cards", page), "documents"));
  $("#category-names").replaceWith($("#category-names", page));
  const cards = $$("article", page).filter(
    (card) => !skippedIds.has(idOf(card)) && !labelledIds.has(idOf(card)),
  );
  const current = currentCard();
  const fresh = current && cards.find((card) => idOf(card) === idOf(current));
  upcoming = cards.filter((card) => card !== fresh);
  if (current) {
    if (fresh) updateCard(current, fresh);
  } else if (upcoming.length) {
    display(upcoming.shift());
  } else if (!stale && !pendingChanges) {
    $("#loading").hidden = true;
    $("#finished").hidden = false;
    $("#skipped").hidden = !skippedIds.size;
  }
}

/**
 * Updates the visible card from a fresh copy. A suggestion that is still offered keeps its number, because
 * the user may be about to press that key.
 * @param {HTMLElement} card
 * @param {HTMLElement} fresh
 */
function updateCard(card, fresh) {
  card.dataset.revision = fresh.dataset.revision;
  for (const part of [".text", ".why"]) {
    if (!$(part, card).isEqualNode($(part, fresh)))
      $(part, card).replaceChildren(...$(part, fresh).childNodes);
  }
  const offered = new Map($$(".suggestions button", fresh).map((button) => [labelOf(button), button]));
  const shown = $$(".suggestions button", card);
  const added = [...offered.values()].filter(
    (button) => !shown.some((old) => labelOf(old) === labelOf(button)),
  );
  for (const old of shown) {
    const button = offered.get(labelOf(old)) ?? added.shift();
    if (button) {
      old.className = button.className;
      old.dataset.label = button.dataset.label;
      old.replaceChildren(...button.childNodes);
    } else {
      old.remove();
    }
  }
  $(".suggestions", card).append(...added);
  for (const [index, key] of $$(".suggestions kbd", card).entries()) key.textContent = String(index + 1);
  drawChosen();
}

/**
 * Saves a label for the current card, or toggles it if "Several labels" is on.
 * @param {string} label
 */
function choose(label) {
  if (!severalLabels.checked) return save([label]);
  if (!chosen.delete(label)) chosen.add(label);
  searchBox.value = "";
  drawMatches();
  drawChosen();
  focusText();
}

/**
 * Shows the next card at once, and sends the current card's labels in the background.
 * @param {string[]} labels
 */
function save(labels) {
  const card = currentCard();
  if (!card || !labels.length) return;
  const id = idOf(card);
  labelledIds.add(id);
  display(upcoming.shift());
  undoButton.disabled = false;
  enqueue(async () => {
    const body = { labels: { [id]: labels }, revision: Number(card.dataset.revision) };
    const update = await change("relabel", body).catch((error) => {
      // A text that somebody else has just labelled needs no second try.
      if (!hasCode(error, "changed")) bringBack(card);
      throw error;
    });
    if (!update) return bringBack(card);
    undoStack.push({ card, revision: update.revision });
    notify(`Learnt ${quoted(labels)}.`);
  });
}

/**
 * Shows a card again after its label was undone or could not be saved.
 * @param {HTMLElement} card
 */
function bringBack(card) {
  labelledIds.delete(idOf(card));
  const current = currentCard();
  if (current) upcoming.unshift(current);
  display(card);
}

/** Undoes the last label that was saved from this screen. */
function undo() {
  enqueue(async () => {
    const last = undoStack.at(-1);
    if (!last) return;
    const undone = await change("undo", { revision: last.revision }).catch((error) => {
      if (hasCode(error, "cannot_undo")) undoStack.pop();
      throw error;
    });
    if (!undone) return;
    undoStack.pop();
    last.card.dataset.revision = undone.revision;
    bringBack(last.card);
    notify("Took the label back.");
  });
}

function skip() {
  const card = currentCard();
  if (!card) return;
  skippedIds.add(idOf(card));
  display(upcoming.shift());
  if (upcoming.length < 4) refresh();
}

/**
 * Normalises a name, so that a search ignores case, accents and the kind of separator.
 * @param {string} text
 */
function folded(text) {
  return text
    .toLowerCase()
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .replace(/[\s_-]+/g, " ")
    .replaceAll("ı", "i");
}

/**
 * Creates a button that chooses a label.
 * @param {string} label
 * @param {{prefix?: string, suffix?: string, title?: string}} texts
 */
function labelButton(label, { prefix = "", suffix = "", ...tooltip } = {}) {
  const properties = { type: "button", onclick: () => choose(label), ...tooltip };
  return element("button", properties, prefix, element("bdi", {}, label), suffix);
}

/** Lists the categories that match the search box, and offers its text as a new category. */
function drawMatches() {
  const wanted = searchBox.value.trim();
  /** @type {HTMLOptionElement[]} */
  const options = $$("#category-names option");
  const names = options.map((option) => option.value);
  const words = folded(wanted).split(" ");
  const matches = names.filter((name) => wanted && words.every((word) => folded(name).includes(word)));
  matches.sort((a, b) => a.length - b.length);
  const buttons = matches.slice(0, MAX_MATCHES).map((name) => labelButton(name));
  if (wanted && !names.some((name) => name.toLowerCase() === wanted.toLowerCase())) {
    buttons.push(labelButton(wanted, { prefix: "New category: " }));
  }
  $("#matches").replaceChildren(...buttons);
}

/** Shows the labels that are chosen so far, while "Several labels" is on. */
function drawChosen() {
  $("#save").hidden = !severalLabels.checked;
  $("#chosen").hidden = !severalLabels.checked;
  const tags = [...chosen].map((label) => labelButton(label, { suffix: " ×", title: "Take it off" }));
  if (!tags.length) tags.push(element("span", { className: "note" }, "Choose each label, and then save."));
  $("#chosen").replaceChildren(...tags);
  for (const button of $$("#card .suggestions button")) {
    button.ariaPressed = severalLabels.checked ? String(chosen.has(labelOf(button))) : null;
  }
}

/**
 * Handles a key in the search box or on one of its matches.
 * @param {KeyboardEvent} event
 * @param {HTMLElement} target
 */
function onPickerKey(event, target) {
  const stops = [searchBox, ...$$("#matches button")];
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const submits = event.key === "Enter" && target === searchBox;
  if (step) stops[stops.indexOf(target) + step]?.focus();
  else if (event.key === "Escape") focusText();
  else if (submits && stops[1]) stops[1].click();
  else if (submits) save([...chosen]);
  else return;
  event.preventDefault();
}

/** @type {Record<string, (() => void) | undefined>} */
const SHORTCUTS = { s: skip, u: undo, m: () => severalLabels.click(), "/": () => searchBox.focus() };

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || event.repeat) return;
  const target = /** @type {HTMLElement} */ (event.target);
  if (document.querySelector("dialog[open]") || target.matches("textarea")) return;
  if (target.closest(".picker")) return onPickerKey(event, target);
  // On a keyboard with other letters or digits, the key's physical position selects the shortcut.
  const name = /^[a-z1-9/]$/i.test(event.key) ? event.key : event.code.replace(/^(Digit|Key)/, "");
  const shortcut = SHORTCUTS[name.toLowerCase()];
  if (/^[1-9]$/.test(name)) $$("#card .suggestions button")[Number(name) - 1]?.click();
  else if (event.key === "Enter" && !target.matches("a, button")) save([...chosen]);
  else if (shortcut) shortcut();
  else return;
  event.preventDefault();
});

$("#card").addEventListener("click", (event) => {
  const button = /** @type {HTMLElement} */ (event.target).closest("[data-label]");
  // The second click of a double click would label the next text too.
  if (button instanceof HTMLElement && event.detail < 2) choose(labelOf(button));
});
searchBox.addEventListener("input", drawMatches);
severalLabels.addEventListener("change", drawChosen);
$("#save").addEventListener("click", () => save([...chosen]));
$("#skip").addEventListener("click", skip);
undoButton.addEventListener("click", undo);
$("#skipped button").addEventListener("click", () => {
  skippedIds.clear();
  display();
  refresh();
});
addEventListener("beforeunload", (event) => {
  if (pendingChanges) event.preventDefault();
});
refresh();
