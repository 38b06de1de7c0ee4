// The Groups screen, on which the user names a group and ticks the texts that belong to it.

import { $, $$, change, counted, element, quoted } from "./client.js";
import { actions, announce, required, shownRevision, ticked, typed } from "./page.js";

/**
 * Returns the checkboxes of a group's texts.
 * @param {HTMLFormElement} form
 * @returns {HTMLInputElement[]}
 */
const boxesOf = (form) => $$("[name=id]", form);

/**
 * Takes the labelled texts out of their group, and moves on to the next group.
 * The screen is not loaded again, because the groups would change under the user's hands.
 * @param {HTMLFormElement} form
 * @param {string[]} ids
 * @param {string} label
 */
function markNamed(form, ids, label) {
  const group = /** @type {HTMLDetailsElement} */ (form.parentElement);
  for (const box of boxesOf(form)) {
    if (ids.includes(JSON.parse(box.value))) box.closest(".typical")?.remove();
  }
  form.reset();
  if (!boxesOf(form).length) form.replaceWith(element("p", {}, "Its typical texts all have a label now."));
  $(".named", group).append(element("bdi", { className: "tag" }, `${ids.length} labelled ${label}`), " ");
  const names = $("#category-names");
  if (!$$("option", names).some((option) => option.getAttribute("value") === label)) {
    names.append(element("option", { value: label }));
  }
  group.open = false;
  const next = group.nextElementSibling;
  if (next instanceof HTMLDetailsElement) next.open = true;
  $("summary", next instanceof HTMLDetailsElement ? next : group).focus();
  group.scrollIntoView();
}

actions.nameGroup = async (form) => {
  const ids = required(ticked(form, "id"), "Tick the texts that belong to the category first.");
  const [label] = required(typed(form.label), "Name their category first.");
  const labels = Object.fromEntries(ids.map((id) => [id, [label]]));
  const update = await change("relabel", { labels, revision: shownRevision() });
  if (!update) return;
  markNamed(form, ids, label);
  announce(update, `Labelled ${counted(ids.length, "text")} ${quoted([label])}.`);
};

document.addEventListener("input", (event) => {
  const { form, name, checked } = /** @type {HTMLInputElement} */ (event.target);
  if (form?.dataset.action !== "nameGroup") return;
  if (name === "every") for (const box of boxesOf(form)) box.checked = checked;
  form.every.checked = boxesOf(form).every((box) => box.checked);
});
