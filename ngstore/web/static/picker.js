// Choosing labels on the Label screen: the suggestions, the search box, and "Several labels".

import { currentCard, focusText, labelOf, suggestions } from "./card.js";
import { $, $$, element } from "./client.js";

const MAX_MATCHES = 8;

/** @type {HTMLInputElement} */
const searchBox = $("#find");
/** @type {HTMLInputElement} */
const severalLabels = $("#several");
/** @type {Set<string>} The labels that are chosen for the current card while "Several labels" is on. */
const chosen = new Set();
/** @type {(labels: string[]) => void} */
let save = () => {};
/** Somebody who reached the box with "/" is using the shortcuts, and wants them back after one label. */
let leavesBox = false;

/**
 * Sets the function that takes the current card's labels.
 * @param {(labels: string[]) => void} listener
 */
export function onLabels(listener) {
  save = listener;
}

/** Forgets what was typed and chosen, since that was for another text. */
export function resetPicker() {
  chosen.clear();
  clearBox();
}

export const isTyping = () => document.activeElement === searchBox;

/** Moves the focus to the box. It stays there from one text to the next, unless `once` is set. */
export function startTyping({ once = false } = {}) {
  searchBox.focus();
  leavesBox = once;
}

/** Saves the chosen labels, together with one that is still in the box. */
export function saveChosen() {
  if (!severalLabels.checked) return;
  const typed = typedLabel();
  const labels = new Set(typed ? [...chosen, typed] : chosen);
  if (labels.size) save([...labels]);
}

/** Shows the labels that are chosen so far, while "Several labels" is on. */
export function drawChosen() {
  $("#save").hidden = !severalLabels.checked;
  $("#chosen").hidden = !severalLabels.checked;
  const tags = [...chosen].map((label) => {
    const onclick = () => {
      toggle(label);
      focusText();
    };
    return element(
      "button",
      { type: "button", title: "Take it off", onclick },
      element("bdi", {}, label),
      " ×",
    );
  });
  if (!tags.length) tags.push(element("span", { className: "note" }, "Choose each label, and then save."));
  $("#chosen").replaceChildren(...tags);
  for (const button of suggestions()) {
    button.ariaPressed = severalLabels.checked ? String(chosen.has(labelOf(button))) : null;
  }
}

/** @param {string} label */
function toggle(label) {
  if (!chosen.delete(label)) chosen.add(label);
  drawChosen();
}

function clearBox() {
  searchBox.value = "";
  drawMatches();
  drawChosen();
}

/**
 * Saves a label that was found through the box, or adds it if "Several labels" is on.
 * @param {string} label
 */
function chooseTyped(label) {
  if (!currentCard()) return;
  // On a touch screen, the keyboard would hide the next text.
  if (leavesBox || matchMedia("(hover: none)").matches) focusText();
  else startTyping();
  if (!severalLabels.checked) return save([label]);
  chosen.add(label);
  clearBox();
}

function categoryNames() {
  /** @type {HTMLOptionElement[]} */
  const options = $$("#category-names option");
  return options.map((option) => option.value);
}

/** Returns exactly what is in the box, in the spelling of its category if there is one. */
function typedLabel() {
  const typed = searchBox.value.trim();
  return categoryNames().find((name) => name.toLowerCase() === typed.toLowerCase()) ?? typed;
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

/** Lists what is typed, which Enter takes, and below it the other categories that match. */
function drawMatches() {
  const typed = typedLabel();
  const names = categoryNames();
  const words = folded(typed).split(" ");
  const matches = names.filter(
    (name) => name !== typed && words.every((word) => folded(name).includes(word)),
  );
  matches.sort((a, b) => a.length - b.length);
  const buttons = (typed ? [typed, ...matches.slice(0, MAX_MATCHES)] : []).map((label, index) => {
    const prefix = names.includes(label) ? "" : "New category: ";
    const key = index < 2 ? element("kbd", { ariaHidden: "true" }, index ? "↓" : "Enter") : "";
    const properties = { type: "button", onclick: () => chooseTyped(label) };
    return element("button", properties, prefix, element("bdi", {}, label), " ", key);
  });
  $("#matches").replaceChildren(...buttons);
}

$(".picker").addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.key === "Enter" && event.repeat) return event.preventDefault();
  const matches = $$("#matches button");
  const inBox = event.target === searchBox;
  // The box stands for the first match, since Enter takes that one.
  const stops = [searchBox, ...matches.slice(1)];
  const place = Math.max(stops.indexOf(/** @type {HTMLElement} */ (event.target)), 0);
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) stops[place + step]?.focus();
  else if (event.key === "Escape") focusText();
  else if (event.key === "Enter" && inBox && matches.length) matches[0].click();
  else if (event.key === "Enter" && inBox) saveChosen();
  // A "/" from habit is no part of a name.
  else if (event.key !== "/" || !inBox || searchBox.value) return;
  event.preventDefault();
});

$("#card").addEventListener("click", (event) => {
  const button = /** @type {HTMLElement} */ (event.target).closest("[data-label]");
  if (!(button instanceof HTMLElement) || button.ariaDisabled) return;
  if (severalLabels.checked) toggle(labelOf(button));
  else save([labelOf(button)]);
});
searchBox.addEventListener("input", drawMatches);
searchBox.addEventListener("pointerdown", () => {
  leavesBox = false;
});
severalLabels.addEventListener("change", () => {
  chosen.clear();
  drawChosen();
});
$("#save").addEventListener("click", saveChosen);
