// The actions behind the forms of all the screens. A form names its action in its data-action attribute.

import {
  $,
  author,
  change,
  counted,
  dismiss,
  Failure,
  hasCode,
  notify,
  quoted,
  report,
  request,
} from "./client.js";

/** Returns the revision that the screen shows, by which the server detects a conflicting change. */
export const shownRevision = () => Number($("main").dataset.revision);

/**
 * Returns the values of a form's ticked checkboxes of one name.
 * @param {HTMLFormElement} form
 * @param {string} name
 * @returns {string[]}
 */
export function ticked(form, name) {
  return new FormData(form).getAll(name).map((value) => JSON.parse(String(value)));
}

/**
 * Returns an input's trimmed text as a list of one, or an empty list if it is blank.
 * @param {HTMLInputElement} input
 */
export const typed = (input) => [input.value.trim()].filter(Boolean);

/**
 * Returns the values, or fails with the message if there are none.
 * @param {string[]} values
 * @param {string} message
 */
export function required(values, message) {
  if (!values.length) throw new Failure("incomplete", message);
  return values;
}

const enableControls = () => $("#controls").removeAttribute("disabled");

/** Loads this screen, or another, without reloading the page, so that a notice stays visible. */
export async function show(address = location.href) {
  const page = await request(address);
  $("main").replaceWith($("main", page));
  enableControls();
  document.title = page.title;
  history.replaceState(null, "", address);
  $("main").focus({ preventScroll: true });
}

/**
 * Undoes a revision, and then shows a screen.
 * @param {number} revision
 * @param {string} [address]
 */
async function undo(revision, address) {
  const done = await change("undo", { revision });
  if (!done) return;
  const lost = Object.values(done.lost_texts).reduce((a, b) => a + b, 0);
  const warning = lost ? ` The ${counted(lost, "text")} that it erased cannot come back.` : "";
  await show(address);
  const left = Object.entries(done.left_in).map(
    ([name, number]) =>
      ` ${quoted([name])} keeps the ${counted(number, "document")} that it got after the merge.`,
  );
  notify(`Undid change no. ${revision}.${warning}${left.join("")}`);
}

/**
 * Shows a notice about an update, with a button to undo it if it made a revision.
 * @param {{revision: number, revised: boolean}} update
 * @param {string} message
 * @param {string} address The screen to show after an undo.
 */
export function announce(update, message, address = location.href) {
  const action = { title: "Undo", run: () => runExclusively(() => undo(update.revision, address)) };
  notify(message, update.revised ? { action } : {});
}

/**
 * Makes a change, shows the resulting screen, and offers to undo the change.
 * @param {string} route
 * @param {object} body
 * @param {string} message
 * @param {string} [address]
 */
export async function changeAndShow(route, body, message, address) {
  const update = await change(route, body);
  if (!update) return;
  const previousAddress = location.href;
  await show(address);
  announce(update, message, previousAddress);
}

/** @type {Record<string, (form: HTMLFormElement, button: HTMLButtonElement) => Promise<void>>} */
export const actions = {
  async paste(form) {
    const texts = String(form.texts.value)
      .split("\n")
      .filter((line) => line.trim());
    await change("inbox", { texts, source: "the page" });
    location.reload();
  },

  async trial(form) {
    const metadata = Object.fromEntries(
      [...form.querySelectorAll("input")].map((box) => [JSON.parse(String(box.dataset.column)), box.value]),
    );
    const page = await request("trial", { text: form.text.value, metadata });
    $("#trial").replaceChildren(...page.body.childNodes);
  },

  async evaluate(form) {
    const run = await request("api/evaluate", {
      model: form.model.value,
      by: [form.by.value].filter(Boolean),
    });
    location.assign(`run?id=${run.id}`);
  },

  undo: (_form, button) => undo(Number(button.value)),
};

let busy = false;

/**
 * Runs an action and reports its failure. It does nothing while another runs, so a double click counts once.
 * @param {() => Promise<void>} action
 */
async function runExclusively(action) {
  if (busy) return;
  busy = true;
  dismiss();
  $("#working").textContent = "Working…";
  try {
    await action();
  } catch (error) {
    if (hasCode(error, "changed")) await show().catch(() => {});
    report(error);
  } finally {
    busy = false;
    $("#working").textContent = "";
  }
}

document.addEventListener("submit", (event) => {
  const form = /** @type {HTMLFormElement} */ (event.target);
  const action = actions[form.dataset.action ?? ""];
  if (!action) return;
  event.preventDefault();
  runExclusively(() => action(form, /** @type {HTMLButtonElement} */ (event.submitter)));
});

// This event comes after all the screen's scripts have attached their handlers.
document.addEventListener("DOMContentLoaded", enableControls);

// Some screens take seconds to load for a large store.
addEventListener("beforeunload", () => {
  $("#working").textContent = "Loading…";
});
addEventListener("pageshow", () => {
  $("#working").textContent = "";
});

$("#author").addEventListener("click", () => author({ askAgain: true }));
author();
