// The forms of all the screens. Each names one of these actions in its data-action.

import { $, $$, ask, author, change, counted, dismiss, element, Failure, guarded, notify, quoted, report, request } from "./client.js";

const seen = () => Number($("main").dataset.revision);
const ticked = (form, name) => $$(`[name=${name}]:checked`, form).map((box) => JSON.parse(box.value));

function required(values, otherwise) {
  if (!values.length) throw new Failure("incomplete", otherwise);
  return values;
}

const typed = (input) => [input.value.trim()].filter(Boolean);

/** Shows this screen, or another, as it is now. A notice outlasts that. */
async function show(address = location.href) {
  const page = await request(address);
  $("main").replaceWith(page.querySelector("main"));
  document.title = page.title;
  history.replaceState(null, "", address);
  $("main").focus({ preventScroll: true });
}

async function undo(revision, address) {
  const done = await change("undo", { revision });
  if (!done) return;
  const lost = Object.values(done.lost_texts).reduce((a, b) => a + b, 0);
  await show(address);
  notify(`Undid revision ${revision}.${lost ? ` The ${counted(lost, "text")} that it erased cannot come back.` : ""}`);
}

function announce(update, message) {
  const here = location.href;
  const action = ["Undo", () => working(() => undo(update.revision, here))];
  return () => notify(message, { action: update.revised && action });
}

/** Makes a change, shows its result, and offers to undo it. */
async function changed(path, body, message, address) {
  const update = await change(path, body);
  if (!update) return;
  const tell = announce(update, message);
  await show(address);
  tell();
}

function relabel(ids, labels) {
  const body = { labels: Object.fromEntries(ids.map((id) => [id, labels])), revision: seen() };
  return changed("relabel", body, `Labelled ${counted(ids.length, "document")} ${quoted(labels)}.`);
}

async function remove(ids, address) {
  if (!(await ask(`This erases ${counted(ids.length, "document")} for good. No undo brings a text back.`))) return;
  await change("remove", { ids, revision: seen() });
  await show(address);
  notify(`Erased ${counted(ids.length, "document")}.`);
}

function effects(summary) {
  const lines = [
    [summary.added, "add", "text"],
    [summary.changed, "change", "text"],
    [summary.unchanged, "leave", "text", "as before"],
    [summary.kept_relabels, "keep the corrected labels of", "document"],
    [summary.unlabelled, "leave out", "row", "with no label"],
    [summary.empty, "learn nothing from", "row", "with no text"],
    [summary.labelled, "leave out", "row", "already labelled here"],
    [summary.kept_out, "keep out", "row", "removed earlier"],
  ].flatMap(([number, verb, noun, rest = ""]) => (number ? [`${verb} ${counted(number, noun)} ${rest}`] : []));
  if (summary.mapping_changes.length) lines.push(`be remembered for later files: ${summary.mapping_changes.join("; ")}`);
  lines.push(...summary.effects);
  return lines.length ? lines : ["change nothing"];
}

const actions = {
  ticked(form, button) {
    const ids = required(ticked(form, "id"), "Select at least one document first.");
    return button.value === "remove" ? remove(ids) : relabel(ids, required(typed(form.label), "Name the new label first."));
  },

  edit(form, button) {
    const ids = [JSON.parse(form.dataset.id)];
    if (button.value === "remove") return remove(ids, "documents");
    return relabel(ids, required([...ticked(form, "kept"), ...typed(form.label)], "A document needs at least one label."));
  },

  // Listing the suspects again takes a while, so a decided one is only taken off the list.
  async decide(form, button) {
    const labels = button.value ? JSON.parse(button.value) : required(typed(form.label), "Name a category first.");
    const update = await change("relabel", { labels: { [JSON.parse(form.dataset.id)]: labels }, revision: seen() });
    if (!update) return;
    const next = [form.nextElementSibling, form.previousElementSibling].find((other) => other?.matches("form"));
    form.remove();
    await (next ? $(".text", next).focus() : show());
    announce(update, `${update.changed ? "Changed to" : "Kept"} ${quoted(labels)}.`)();
  },

  async upload(form, button) {
    const [file] = form.file.files;
    if (file.size > form.dataset.largest) throw new Failure("too_large", `The file is over ${form.dataset.largest / 1e6} MB.`);
    const fields = [...new FormData(form)].filter(([name, value]) => name !== "file" && value);
    const query = { ...Object.fromEntries(fields), name: file.name, author: await author(), dry_run: button.value === "preview" };
    const summary = await guarded((agreed) => request(`api/upload?${new URLSearchParams({ ...query, ...agreed })}`, file)).catch((failure) => {
      $("details", form).open ||= failure.code === "bad_columns";
      throw failure;
    });
    if (!summary) return;
    if (query.dry_run) {
      $("#preview ul").replaceChildren(...effects(summary).map((line) => element("li", {}, line)));
      $("#preview").hidden = false;
      $("#preview").focus();
    } else if (query.to === "inbox") {
      location.assign("./");
    } else {
      await show("documents");
      announce(summary, `Added ${counted(summary.added, "document")}, and changed ${summary.changed}.`)();
    }
  },

  async paste(form) {
    await change("inbox", { texts: form.texts.value.split("\n").filter((line) => line.trim()), source: "the page" });
    location.reload();
  },

  merge(form) {
    const names = required(ticked(form, "id"), "Select the categories to merge first.");
    const [into] = required(typed(form.into), "Name the category that they become.");
    return changed("categories/merge", { names, into }, `Merged ${quoted(names)} into ${quoted([into])}.`);
  },

  rename(form) {
    const body = { name: JSON.parse(form.dataset.name), new_name: form.new_name.value.trim() };
    return changed("categories/rename", body, `Renamed it ${quoted([body.new_name])}.`, `category?${new URLSearchParams({ name: body.new_name })}`);
  },

  async trial(form) {
    $("#trial").replaceChildren(...(await request("trial", { text: form.text.value })).body.childNodes);
  },

  async evaluate(form) {
    const run = await request("api/evaluate", { model: form.model.value, by: typed(form.by) });
    location.assign(`run?id=${run.id}`);
  },

  undo: (form, button) => undo(Number(button.value)),
};

let busy = false;

/** One action at a time, so that a double click makes one change. */
async function working(action) {
  if (busy) return;
  busy = true;
  dismiss();
  $("#working").textContent = "Working…";
  try {
    await action();
  } catch (failure) {
    if (failure.code === "changed") await show().catch(() => {});
    report(failure);
  } finally {
    busy = false;
    $("#working").textContent = "";
  }
}

document.addEventListener("submit", (event) => {
  const action = actions[event.target.dataset.action];
  if (!action) return;
  event.preventDefault();
  working(() => action(event.target, event.submitter));
});

document.addEventListener("input", ({ target }) => {
  if ("tickAll" in target.dataset) for (const box of $$("[name=id]", target.form)) box.checked = target.checked;
  if (target.form?.dataset.action === "upload") $("#preview").hidden = true;
});

// Some screens take seconds to work out on a large store.
addEventListener("beforeunload", () => ($("#working").textContent = "Loading…"));
addEventListener("pageshow", () => ($("#working").textContent = ""));

$("#author").addEventListener("click", () => author({ anew: true }));
author();
