// The Label screen: which text is shown, and what labelling, skipping and undoing do. `supply.js` fetches the
// cards, `card.js` shows one, `picker.js` chooses its labels, and `outbox.js` sends them.

import { currentCard, focusText, idOf, showCard, suggestions, updateCard } from "./card.js";
import { $, author, counted, ignoreDoubleClicks, jsonData, quoted } from "./client.js";
import { followLabels } from "./curve.js";
import { lastLabel, onChange, sendLabels, takeBack } from "./outbox.js";
import { drawChosen, isTyping, onLabels, resetPicker, saveChosen, startTyping } from "./picker.js";
import {
  forgetSkips,
  goBack,
  isExpecting,
  isLow,
  nextCard,
  refresh,
  rememberSkip,
  skippedIds,
  supply,
} from "./supply.js";

/** @type {Map<string, HTMLElement>} The cards that were labelled here, which an undo shows again at once. */
const labelledCards = new Map();
/** @type {string | null} A text whose label was taken back, and whose card has yet to be fetched. */
let wantedId = null;
let isFirstCard = true;

/** @param {string} message */
function say(message) {
  $("#last").textContent = message;
}

/**
 * Makes a card the current one. Without a card, it shows that the next one is loading.
 * @param {HTMLElement} [card]
 */
function display(card) {
  // What is typed while there is no card is kept, or only the end of a name would be saved.
  if (currentCard()) resetPicker();
  showCard(card);
  drawChosen();
  $("#labelling").hidden = false;
  $("#loading").hidden = Boolean(card);
  $("#finished").hidden = true;
  $("#taken").hidden = true;
  if (!card) return;
  wantedId = null;
  // The focus never leaves the box by itself, or the letters of a name would act as shortcuts.
  if (isFirstCard && suggestions().length < 2) startTyping();
  else if (!isTyping()) focusText();
  isFirstCard = false;
  if ($("#card").getBoundingClientRect().top < 0) $("#labelling").scrollIntoView();
}

/**
 * Takes the cards, the counts and the category names from the server's reply.
 * @type {import("./supply.js").Screen["receive"]}
 */
function receive(page, asked, cards) {
  const [waiting, documents, withOthers] = ["waiting", "documents", "withOthers"].map((name) =>
    jsonData($("#cards", page), name),
  );
  $("#progress").textContent =
    `${waiting.toLocaleString("en")} waiting · ${documents.toLocaleString("en")} labelled`;
  followLabels(documents);
  $("#category-names").replaceWith($("#category-names", page));

  const [card, id] = [currentCard(), currentId()];
  const fresh = cards.find((other) => idOf(other) === id);
  const isTaken = id !== null && id === asked && !fresh;
  if (card) {
    if (fresh) updateCard(card, fresh);
    if (fresh || isTaken) $("#taken").hidden = !isTaken;
    drawChosen();
  } else if (fresh) {
    display(fresh);
  } else if (!wantedId || isTaken) {
    wantedId = null;
    showNextOrEnd(waiting, withOthers);
  }
}

/**
 * Shows the first new card, or else says why there is none.
 * @param {number} waiting
 * @param {number} withOthers
 */
function showNextOrEnd(waiting, withOthers) {
  /** @type {HTMLTextAreaElement} */
  const pasted = $("#finished textarea");
  if (pasted.value && !$("#finished").hidden) return;
  const card = nextCard();
  if (card) return display(card);
  if (isExpecting()) return;
  $("#labelling").hidden = true;
  $("#finished").hidden = false;
  $("#finished h2").textContent = waiting
    ? "Nothing more for you just now"
    : "Nothing is waiting for a label";
  $("#with-others").hidden = !withOthers;
  $("#with-others span").textContent = counted(withOthers, "text");
  $("#skipped").hidden = !skippedIds().length || waiting <= withOthers;
}

/** @returns {string | null} */
function currentId() {
  const card = currentCard();
  return card ? idOf(card) : wantedId;
}

/**
 * Shows the next card at once, and sends the current card's labels in the background.
 * @param {string[]} labels
 */
function save(labels) {
  const card = currentCard();
  if (!card) return;
  if (!$("#taken").hidden) return say("That was not saved, because somebody else has this text. Skip it.");
  labelledCards.set(idOf(card), card);
  sendLabels("label", card, labels, Number(card.dataset.revision));
  say(`Saving ${quoted(labels)}…`);
  display(nextCard(idOf(card)));
  if (!currentCard()) refresh();
}

/**
 * Shows a text again, after its label was taken back or not confirmed.
 * @param {string} id
 */
function bringBack(id) {
  goBack(id, currentCard());
  wantedId = id;
  display(labelledCards.get(id));
}

function undo() {
  const last = lastLabel("label");
  // Until the text of one undo has been seen, another would take back a label unnoticed.
  if (!last || wantedId) return;
  takeBack(last);
  say(`Taking back ${quoted(last.labels)}…`);
  bringBack(last.id);
}

function skip() {
  const card = currentCard();
  if (!card) return;
  if ($("#taken").hidden) rememberSkip(idOf(card));
  display(nextCard(idOf(card)));
  if (isLow()) refresh();
}

/** @param {import("./outbox.js").Entry} [settled] */
function followOutbox(settled) {
  $("#undo").toggleAttribute("disabled", !lastLabel("label"));
  if (settled?.screen !== "label") return;
  const { id, labels, state, undoes } = settled;
  if (state === "saved") say(`${undoes ? "Took back" : "Learnt"} ${quoted(labels)}.`);
  else say(`${quoted(labels)} was not ${undoes ? "taken back" : "saved"}.`);
  if (state === "cancelled" && !undoes) bringBack(id);
  refresh();
}

/** @type {Record<string, (() => void) | undefined>} */
const SHORTCUTS = {
  s: skip,
  u: undo,
  m: () => $("#several").click(),
  "/": () => startTyping({ once: true }),
};

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || event.repeat) return;
  const target = /** @type {HTMLElement} */ (event.target);
  if (event.defaultPrevented || document.querySelector("dialog[open]")) return;
  if (target.closest("textarea, .picker")) return;
  // On a keyboard with other letters or digits, the key's physical position selects the shortcut.
  const name = /^[a-z1-9/]$/i.test(event.key) ? event.key : event.code.replace(/^(Digit|Key)/, "");
  const shortcut = SHORTCUTS[name.toLowerCase()];
  if (/^[1-9]$/.test(name)) suggestions()[Number(name) - 1]?.click();
  else if (event.key === "Enter" && !target.matches("a, button")) saveChosen();
  else if (shortcut) shortcut();
  // Any other letter begins a name, and lands in the box.
  else return /^\p{L}$/u.test(event.key) ? startTyping() : undefined;
  event.preventDefault();
});

ignoreDoubleClicks($("main"));
$("#skip").addEventListener("click", skip);
$("#undo").addEventListener("click", undo);
$("#skipped button").addEventListener("click", () => {
  forgetSkips();
  display();
  refresh();
});
onLabels(save);

// Skips and undo are each person's own.
await author();
onChange(followOutbox);
followOutbox();
supply({ currentId, receive });
