// The Documents screen and its relatives: filters, selecting texts, changing their labels, and erasing them.

import { $, $$, ask, change, counted, Failure, jsonData, notify, quoted, report, request } from "./client.js";
import { actions, announce, changeAndShow, required, show, shownRevision, ticked, typed } from "./page.js";

/**
 * Returns what a form has selected, as the API takes it: the whole result that it shows, or some ids.
 * @param {HTMLFormElement} form
 * @returns {{ids?: string[], search?: object}}
 */
function selection(form) {
  // The list is not the result of filters that were changed and not sent, although it stands below them.
  if ($("[role=search][data-edited]")) {
    throw new Failure("incomplete", "You have changed the search. Press Search to see its result first.");
  }
  if (form.all?.checked) return { search: jsonData(form, "search") };
  return { ids: required(ticked(form, "id"), "Select at least one text first.") };
}

/**
 * Erases texts once the user has confirmed it, and then shows a screen.
 * @param {{ids?: string[], search?: object}} selected
 * @param {string} [address]
 */
async function erase(selected, address) {
  // The server itself asks before it erases the result of a search.
  if (selected.ids) {
    const texts = counted(selected.ids.length, "text");
    if (!(await ask(`This erases ${texts} for good, with any saved answers. No undo brings a text back.`)))
      return;
  }
  const removal = await change("remove", { ...selected, revision: shownRevision() });
  if (!removal) return;
  await show(address);
  notify(removal.effects.join(" ") || "There was nothing to erase.");
}

/**
 * Makes the change of labels that a form's controls describe, to the texts that it has selected.
 * @param {HTMLFormElement} form
 */
async function changeSelected(form) {
  const selected = selection(form);
  const how = form.how.value;
  const removes = how === "remove" || how === "replace";
  if (removes && !form.old.value) throw new Failure("incomplete", "Choose the label to take away first.");
  const remove = removes ? JSON.parse(form.old.value) : null;
  const [add] = how === "remove" ? [null] : required(typed(form.label), "Name the label to give first.");
  const body = { ...selected, add, remove, only: how === "only", revision: shownRevision() };
  const update = await change("change-label", body);
  if (!update) return;
  await show();
  announce(update, describeChange(update, how, quoted([add ?? ""]), quoted([remove])));
}

/**
 * Says what a change of labels did.
 * @param {{added: number, changed: number, to_inbox: number}} update
 * @param {string} how
 * @param {string} given
 * @param {string} taken
 */
function describeChange(update, how, given, taken) {
  const number = update.added + update.changed;
  if (!number && (how === "remove" || how === "replace")) return `None of the selected texts has ${taken}.`;
  if (!number) return `The selected texts have ${given} already.`;
  const texts = counted(number, "text");
  if (how === "add") return `Added ${given} to ${texts}.`;
  if (how === "only") return `Made ${given} the only label of ${texts}.`;
  if (how === "replace") return `Replaced ${taken} with ${given} on ${texts}.`;
  const waiting = update.to_inbox ? ` Waiting for a label again: ${counted(update.to_inbox, "text")}.` : "";
  return `Took ${taken} away from ${texts}.${waiting}`;
}

actions.ticked = (form, button) =>
  button.value === "remove" ? erase(selection(form)) : changeSelected(form);

actions.edit = (form, button) => {
  const id = jsonData(form, "id");
  if (button.value === "remove") return erase({ ids: [id] }, "documents");
  const labels = required(
    [...ticked(form, "kept"), ...typed(form.label)],
    "A document needs at least one label.",
  );
  const body = { labels: { [id]: labels }, revision: shownRevision() };
  return changeAndShow("relabel", body, `Labelled it ${quoted(labels)}.`);
};

// A text of a confused pair keeps its place once it is decided, and shows what was decided.
actions.correct = async (form, button) => {
  const id = jsonData(form, "id");
  const remove = jsonData(form, "expected");
  const revision = shownRevision();
  let update;
  let message;
  if (button.name === "keep") {
    const labels = jsonData(form, "labels");
    update = await change("relabel", { labels: { [id]: labels }, revision });
    message = `Kept ${quoted(labels)}.`;
  } else if (button.name === "drop") {
    update = await change("change-label", { ids: [id], remove, revision });
    message = `Took ${quoted([remove])} away.`;
  } else {
    const [add] = button.value
      ? [JSON.parse(button.value)]
      : required(typed(form.label), "Name a category first.");
    update = await change("change-label", { ids: [id], add, remove, revision });
    message = `Changed to ${quoted([add])}.`;
  }
  if (!update) return;
  const place = $$("form.panel").indexOf(form);
  // A decided panel keeps its height, so that a second click cannot land on the next text's buttons.
  form.style.minHeight = `${form.offsetHeight}px`;
  const heights = $$("form.panel").map((panel) => panel.style.minHeight);
  await show();
  const panels = $$("form.panel");
  for (const [index, panel] of panels.entries()) panel.style.minHeight = heights[index];
  $(".text", panels[place])?.focus({ preventScroll: true });
  announce(update, message);
};

/**
 * Keeps a form's "all", "this page" and row checkboxes consistent after one of them has changed.
 * @param {HTMLFormElement} form
 * @param {HTMLInputElement} changed
 */
function followSelection(form, changed) {
  /** @type {HTMLInputElement[]} */
  const rows = $$("[name=id]", form);
  if (changed.name !== "id") for (const row of rows) row.checked = changed.checked;
  if (!form.all) return;
  if (changed.name !== "all") form.all.checked = false;
  const number = rows.filter((row) => row.checked).length;
  if (form.page) form.page.checked = number === rows.length;
  const selected = form.all.checked ? Number(form.all.dataset.total) : number;
  $("#selected").textContent = selected ? `${counted(selected, "text")} selected` : "";
}

/**
 * Offers the values of the column that has just been chosen.
 * @param {HTMLSelectElement} column
 */
async function offerValues(column) {
  const key = column.value;
  // Until the new values arrive, the last column's value must not be searched for.
  $("#value-choice [name=value]").toggleAttribute("disabled", true);
  const page = await request(`value-choice?${new URLSearchParams({ key })}`);
  if (column.value === key) $("#value-choice").replaceWith($("#value-choice", page));
}

document.addEventListener("change", (event) => {
  const control = /** @type {HTMLInputElement & HTMLSelectElement} */ (event.target);
  const { form, name } = control;
  if (form?.matches("[role=search]")) {
    form.dataset.edited = "";
    if (name === "key") offerValues(control).catch(report);
  }
  if (form?.dataset.action !== "ticked") return;
  if (["id", "page", "all"].includes(name)) followSelection(form, control);
  if (name === "how") {
    for (const field of $$("[data-for]", form)) field.hidden = !field.dataset.for?.includes(control.value);
  }
});
