// The card on the Label screen, which shows one text and its suggestions. Whatever the user can choose stays
// where it is, with the same key, for as long as the card is shown.

import { $, $$, jsonData } from "./client.js";

/** Nobody can read and choose this quickly, so an earlier key or click was meant for what was there before. */
const UNSEEN_MS = 200;
const MOST_SUGGESTIONS = 9;

/** @returns {HTMLElement | null} */
export const currentCard = () => document.querySelector("#card article");
/** @param {HTMLElement} card */
export const idOf = (card) => jsonData(card, "id");
/** @param {HTMLElement} button */
export const labelOf = (button) => jsonData(button, "label");
export const suggestions = () => $$("#card .suggestions button");
export const focusText = () => $("#card .text")?.focus({ preventScroll: true });

/**
 * Makes buttons that have just appeared do nothing, until the user can have seen them.
 * @param {HTMLElement[]} buttons
 */
function introduce(buttons) {
  for (const button of buttons) button.ariaDisabled = "true";
  setTimeout(() => {
    for (const button of buttons) button.ariaDisabled = null;
  }, UNSEEN_MS);
}

/**
 * Shows the reasons for a card's suggestions. They go below all the controls, because their height changes.
 * @param {HTMLElement} [card]
 */
function showReasons(card) {
  $("#why").replaceChildren(...(card ? $(".why", card).cloneNode(true).childNodes : []));
}

/**
 * Shows a card, or none.
 * @param {HTMLElement} [card]
 */
export function showCard(card) {
  $("#card").replaceChildren(card ?? "");
  showReasons(card);
  introduce(suggestions());
}

/**
 * Updates the current card's highlights and percentages from a fresh copy, and adds any new suggestions.
 * The card keeps its revision, so the server can tell what has changed since the user first saw it.
 * @param {HTMLElement} card
 * @param {HTMLElement} fresh
 */
export function updateCard(card, fresh) {
  const [text, freshText] = [$(".text", card), $(".text", fresh)];
  if (text.textContent !== freshText.textContent) return;
  if (!text.isEqualNode(freshText)) text.replaceChildren(...freshText.childNodes);
  if (!$(".why", card).isEqualNode($(".why", fresh))) {
    $(".why", card).replaceWith($(".why", fresh));
    showReasons(card);
  }
  const offered = new Map($$(".suggestions button", fresh).map((button) => [labelOf(button), button]));
  const shown = suggestions();
  for (const button of shown) {
    const update = offered.get(labelOf(button));
    button.className = update?.className ?? "";
    $("span", button).textContent = update ? $("span", update).textContent : "";
    offered.delete(labelOf(button));
  }
  const added = [...offered.values()].slice(0, MOST_SUGGESTIONS - shown.length);
  for (const [index, button] of added.entries()) $("kbd", button).textContent = `${shown.length + index + 1}`;
  introduce(added);
  $(".suggestions", card).append(...added);
}
