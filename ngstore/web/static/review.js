// The Review screen. A decided document stays where it is, so that no other one moves under the pointer.

import { $, $$, ignoreDoubleClicks, jsonData, quoted } from "./client.js";
import { onChange, sendLabels, takeBack } from "./outbox.js";

/** @type {Map<HTMLFormElement, import("./outbox.js").Entry>} The latest decision or undo of each form. */
const latest = new Map();

/**
 * Shows where a form's latest decision or undo stands.
 * @param {HTMLFormElement} form
 * @param {import("./outbox.js").Entry} entry
 */
function draw(form, entry) {
  latest.set(form, entry);
  const isKept = JSON.stringify(entry.labels) === JSON.stringify(jsonData(form, "labels"));
  const done = entry.undoes ? "Undone." : `${isKept ? "Kept" : "Changed to"} ${quoted(entry.labels)}.`;
  const outcomes = { waiting: "Saving…", saved: done, refused: `Not saved. ${entry.reason}`, cancelled: "" };
  const isDecided = !entry.undoes && ["waiting", "saved"].includes(entry.state);
  $(".outcome span", form).textContent = outcomes[entry.state];
  $(".outcome button", form).hidden = !isDecided;
  $("fieldset", form).toggleAttribute("disabled", isDecided);
}

/** @type {HTMLFormElement[]} */
const forms = $$("form.suspect");
for (const [index, form] of forms.entries()) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const { value } = /** @type {HTMLButtonElement} */ (event.submitter);
    const labels = value ? JSON.parse(value) : [form.label.value.trim()];
    if (!labels[0]) {
      $(".outcome span", form).textContent = "Type a category first.";
      form.label.focus();
      return;
    }
    const byKeyboard = form.querySelector("button:focus-visible, input:focus");
    draw(form, sendLabels("review", form, labels, Number($("main").dataset.revision)));
    $(".text", forms[index + 1] ?? form).focus({ preventScroll: !byKeyboard });
  });
  $(".outcome button", form).addEventListener("click", () => {
    const decision = latest.get(form);
    if (decision) draw(form, takeBack(decision));
    $(".text", form).focus({ preventScroll: true });
  });
}

ignoreDoubleClicks($("main"));
onChange((settled) => {
  for (const [form, entry] of latest) if (settled?.key === entry.key) draw(form, settled);
});
