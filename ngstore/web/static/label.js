// The labelling screen. A few texts are held ready, so the next one appears while a label is still being learnt.

import { $, $$, change, dismiss, element, notify, quoted, report, request } from "./client.js";

const MOST_MATCHES = 8;
const MOST_SKIPPED = 900;

let ready = [];
const skipped = new Set();
/** Ids whose label has been given here, though it may not be saved yet. */
const labelled = new Set();
/** My labels that can be undone, the last one last. */
const saved = [];
const chosen = new Set();

const current = () => $("#card article");
const idOf = (card) => JSON.parse(card.dataset.id);
const labelOf = (button) => JSON.parse(button.dataset.label);

// Changes are sent one after another, so that an undo never overtakes its label.
let sending = Promise.resolve();
let unsent = 0;

function inTurn(work) {
  unsent += 1;
  sending = sending.then(work).catch(report).finally(() => {
    unsent -= 1;
    $("#undo").disabled = !saved.length && !unsent;
    refresh();
  });
}

function display(card) {
  $("#card").replaceChildren(card ?? "");
  $("#labelling").hidden = !card;
  $("#loading").hidden = Boolean(card);
  $("#finished").hidden = true;
  $("#find").value = "";
  chosen.clear();
  drawMatches();
  drawChosen();
  if (card) $(".suggestions button", card) ? $(".text", card).focus({ preventScroll: true }) : $("#find").focus();
}

let refreshing = false;
let stale = false;

async function refresh() {
  stale = true;
  if (refreshing) return;
  refreshing = true;
  try {
    while (stale) {
      stale = false;
      const skip = [...[...skipped].slice(-MOST_SKIPPED), ...[...labelled].slice(-unsent - 1)];
      receive(await request("cards", { current: current() && idOf(current()), skip }));
    }
  } catch (failure) {
    notify(failure.message, { problem: true, action: ["Try again", () => (dismiss(), refresh())] });
  } finally {
    refreshing = false;
  }
}

function receive(page) {
  const { waiting, documents } = $("#cards", page).dataset;
  $("#progress").textContent = `${Number(waiting).toLocaleString("en")} waiting · ${Number(documents).toLocaleString("en")} labelled`;
  $("#category-names").replaceWith($("#category-names", page));
  const cards = $$("article", page).filter((card) => !skipped.has(idOf(card)) && !labelled.has(idOf(card)));
  const fresh = current() && cards.find((card) => idOf(card) === idOf(current()));
  ready = cards.filter((card) => card !== fresh);
  if (fresh) update(current(), fresh);
  else if (!current() && ready.length) display(ready.shift());
  else if (!current() && !stale && !unsent) {
    $("#loading").hidden = true;
    $("#finished").hidden = false;
    $("#skipped").hidden = !skipped.size;
  }
}

/** A suggestion that is still there keeps its key, since a finger may be on its way to it. */
function update(card, fresh) {
  card.dataset.revision = fresh.dataset.revision;
  for (const part of [".text", ".why"]) {
    if (!$(part, card).isEqualNode($(part, fresh))) $(part, card).replaceChildren(...$(part, fresh).childNodes);
  }
  const offered = new Map($$(".suggestions button", fresh).map((button) => [labelOf(button), button]));
  const shown = $$(".suggestions button", card);
  const newcomers = [...offered.values()].filter((button) => !shown.some((old) => labelOf(old) === labelOf(button)));
  for (const old of shown) {
    const button = offered.get(labelOf(old)) ?? newcomers.shift();
    if (!button) old.remove();
    else {
      Object.assign(old, { className: button.className }).dataset.label = button.dataset.label;
      old.replaceChildren(...button.childNodes);
    }
  }
  $(".suggestions", card).append(...newcomers);
  $$(".suggestions kbd", card).forEach((key, place) => (key.textContent = place + 1));
  drawChosen();
}

function choose(label) {
  if (!$("#several").checked) return save([label]);
  if (!chosen.delete(label)) chosen.add(label);
  $("#find").value = "";
  drawMatches();
  drawChosen();
  $(".text", current()).focus();
}

function save(labels) {
  const card = current();
  if (!card || !labels.length) return;
  const id = idOf(card);
  labelled.add(id);
  display(ready.shift());
  $("#undo").disabled = false;
  inTurn(async () => {
    let update;
    try {
      update = await change("relabel", { labels: { [id]: labels }, revision: Number(card.dataset.revision) });
    } catch (failure) {
      if (failure.code !== "changed") bringBack(card);
      throw failure;
    }
    if (!update) return bringBack(card);
    saved.push({ card, revision: update.revision });
    notify(`Learnt ${quoted(labels)}.`);
  });
}

function bringBack(card) {
  labelled.delete(idOf(card));
  if (current()) ready.unshift(current());
  display(card);
}

function undo() {
  inTurn(async () => {
    const last = saved.at(-1);
    if (!last) return;
    const undone = await change("undo", { revision: last.revision }).catch((failure) => {
      if (failure.code === "cannot_undo") saved.pop();
      throw failure;
    });
    saved.pop().card.dataset.revision = undone.revision;
    bringBack(last.card);
    notify("Took the label back.");
  });
}

function skip() {
  if (!current()) return;
  skipped.add(idOf(current()));
  display(ready.shift());
  if (ready.length < 4) refresh();
}

function drawMatches() {
  const wanted = $("#find").value.trim();
  const folded = (text) => text.toLowerCase().normalize("NFKD").replace(/\p{M}/gu, "").replace(/[\s_-]+/g, " ").replaceAll("ı", "i");
  const names = $$("#category-names option").map((option) => option.value);
  const matches = names.filter((name) => wanted && folded(wanted).split(" ").every((word) => folded(name).includes(word)));
  matches.sort((a, b) => a.length - b.length);
  const offer = (label, ...title) => element("button", { type: "button", onclick: () => choose(label) }, ...title, element("bdi", {}, label));
  const isNew = wanted && !names.some((name) => name.toLowerCase() === wanted.toLowerCase());
  $("#matches").replaceChildren(...matches.slice(0, MOST_MATCHES).map((name) => offer(name)), ...(isNew ? [offer(wanted, "New category: ")] : []));
}

function drawChosen() {
  $("#save").hidden = $("#chosen").hidden = !$("#several").checked;
  const tags = [...chosen].map((label) => element("button", { type: "button", title: "Take it off", onclick: () => choose(label) }, element("bdi", {}, label), " ×"));
  $("#chosen").replaceChildren(...(tags.length ? tags : [element("span", { className: "note" }, "Choose each label, and then save.")]));
  for (const button of $$("#card .suggestions button")) button.ariaPressed = $("#several").checked ? chosen.has(labelOf(button)) : null;
}

function inPicker(event) {
  const stops = [$("#find"), ...$$("#matches button")];
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) stops[stops.indexOf(event.target) + step]?.focus();
  else if (event.key === "Escape") $(".text", current()).focus();
  else if (event.key === "Enter" && event.target === stops[0]) stops[1] ? stops[1].click() : save([...chosen]);
  else return;
  event.preventDefault();
}

const KEYS = { s: skip, u: undo, m: () => $("#several").click(), "/": () => $("#find").focus() };

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || event.repeat || $("dialog[open]")) return;
  if (event.target.closest(".picker")) return inPicker(event);
  if (event.target.matches("textarea")) return;
  // A key counts by its place too, for keyboards whose letters and digits are others.
  const key = /^[a-z1-9/]$/i.test(event.key) ? event.key.toLowerCase() : event.code.replace(/^(Digit|Key)/, "").toLowerCase();
  if (/^[1-9]$/.test(key)) $$("#card .suggestions button")[key - 1]?.click();
  else if (event.key === "Enter" && !event.target.matches("a, button")) save([...chosen]);
  else if (KEYS[key]) KEYS[key]();
  else return;
  event.preventDefault();
});

$("#card").addEventListener("click", ({ target, detail }) => {
  const button = target.closest("[data-label]");
  if (button && detail < 2) choose(labelOf(button)); // a double click would label the next text too
});
$("#find").addEventListener("input", drawMatches);
$("#several").addEventListener("change", drawChosen);
$("#save").addEventListener("click", () => save([...chosen]));
$("#skip").addEventListener("click", skip);
$("#undo").addEventListener("click", undo);
$("#skipped button").addEventListener("click", () => (skipped.clear(), display(), refresh()));
addEventListener("beforeunload", (event) => unsent && event.preventDefault());
refresh();
