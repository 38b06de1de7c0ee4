// The Upload screen: choose a file, say what its columns hold, see what it would change, and confirm.

import { $, $$, author, counted, element, Failure, hasCode, quoted, request } from "./client.js";
import { effectItems } from "./upload_plan.js";

/** @typedef {{name: string, role: string, values: string[]}} Column */
/** @typedef {{file: File, bytes: Blob}} Chosen A file, with its bytes as they were when it was chosen. */

/** @type {HTMLFormElement} */
const form = $("#upload");
/** @type {HTMLInputElement[]} */
const [fileInput, override] = [$("#file"), $("#override")];
/** @type {HTMLSelectElement[]} */
const [sheet, headerRow, separator, dateOrder] = [
  $("#sheet"),
  $("#header-row"),
  $("#label-separator"),
  $("#date-order"),
];

/** @type {Record<string, string>} The field of an upload that names the columns with each role. */
const FIELDS = {
  text: "text_column",
  label: "label_column",
  id: "id_column",
  feature: "feature_column",
  time: "time_column",
  kept: "keep_column",
  ignored: "ignore_column",
};
/** Only one column can have each of these roles. */
const SINGLE_ROLES = ["id", "time"];

/** @type {{chosen: Chosen, preview: Record<string, any>} | null} The table that is on the screen. */
let shown = null;
/** @type {{chosen: Chosen, query: URLSearchParams} | null} The request that Confirm will send. */
let plan = null;
/** The number of the latest step. A reply to an earlier one is dropped, since the choices have changed. */
let latestStep = 0;

/**
 * Withdraws the plan and any problem, because they were about other choices.
 * @param {boolean} keepsPanel Whether the plan's panel stays, so that a control in it keeps the focus.
 */
function withdrawPlan(keepsPanel = false) {
  latestStep += 1;
  plan = null;
  if (!keepsPanel) $("#plan").hidden = true;
  $("#upload-problem").hidden = true;
  $("#working").textContent = "";
}

/** @param {string} message */
function showProblem(message) {
  // The server calls the file by its source, which is "upload" and its name.
  $("#upload-problem").textContent = message.replace(/^Upload (?=.+?[,:] )/, "");
  $("#upload-problem").hidden = false;
  $("#upload-problem").scrollIntoView({ block: "nearest" });
}

/**
 * Runs a step, and shows its result or its failure unless another step has begun meanwhile.
 * @template T
 * @param {() => Promise<T>} work
 * @param {(result: T) => void} show
 */
async function step(work, show, keepsPanel = false) {
  withdrawPlan(keepsPanel);
  const own = latestStep;
  $("#working").textContent = "Working…";
  try {
    const result = await work();
    if (own === latestStep) show(result);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    if (own !== latestStep) return;
    $("#plan").hidden = true;
    showProblem(error.message);
  } finally {
    if (own === latestStep) $("#working").textContent = "";
  }
}

/**
 * Reads a file, or only its first byte. A browser refuses once the file has changed since it was chosen.
 * @param {Blob} part
 */
async function read(part) {
  try {
    return new Blob([await part.arrayBuffer()]);
  } catch {
    throw new Failure("file_changed", "The file has changed or moved since you chose it. Choose it again.");
  }
}

/**
 * Asks the server for the top of a file.
 * @param {Chosen} chosen
 * @param {Record<string, string>} place The sheet and the header row, as far as the user has chosen them.
 */
async function previewOf(chosen, place = {}) {
  const query = new URLSearchParams({ name: chosen.file.name, ...place });
  return { chosen, preview: await request(`api/upload/preview?${query}`, chosen.bytes) };
}

/**
 * Shows or hides a control together with its label.
 * @param {HTMLElement} control
 * @param {boolean} isShown
 */
function offer(control, isShown) {
  /** @type {HTMLElement} */ (control.closest("label")).hidden = !isShown;
}

/**
 * Creates the list from which a column's role is chosen.
 * @param {Column} column
 */
function roleList({ name, role }) {
  const template = /** @type {HTMLTemplateElement} */ ($("#role"));
  const select = /** @type {HTMLSelectElement} */ ($("select", template.content).cloneNode(true));
  select.value = role;
  select.dataset.column = JSON.stringify(name);
  return element("label", {}, element("bdi", {}, name), select);
}

/** @param {{chosen: Chosen, preview: Record<string, any>}} table */
function showTable(table) {
  shown = table;
  const { chosen, preview } = table;
  /** @type {Column[]} */
  const columns = preview.columns;
  $("#file-name").textContent = chosen.file.name;
  sheet.replaceChildren(...preview.sheets.map((/** @type {string} */ name) => new Option(name, name)));
  sheet.value = preview.sheet;
  offer(sheet, preview.sheets.length > 1);
  const headers = Object.entries(preview.first_rows).map(
    ([row, cells]) => new Option(`${row}: ${cells}`, row),
  );
  headerRow.replaceChildren(...headers, new Option("There is no header", "0"));
  headerRow.value = String(preview.header_row);
  offer(headerRow, headers.length > 0);

  const names = columns.map(({ name }) => element("th", { scope: "col", dir: "auto" }, name));
  const rows = (columns[0]?.values ?? []).map((_, row) =>
    element("tr", {}, ...columns.map(({ values }) => element("td", { dir: "auto" }, values[row]))),
  );
  $("#first-rows thead").replaceChildren(element("tr", {}, ...names));
  $("#first-rows tbody").replaceChildren(...rows);
  $("#first-rows").hidden = !rows.length;

  $("#roles").replaceChildren(...columns.filter(({ role }) => role !== "answer").map(roleList));
  const remembered = preview.label_separator ?? "";
  if (![...separator.options].some(({ value }) => value === remembered)) {
    separator.add(new Option(quoted([remembered]), remembered));
  }
  separator.value = remembered;
  dateOrder.value = preview.date_order ?? "";
  override.checked = false;
  $("#choices").hidden = preview.fixed || !rows.length;
  $("#table").hidden = false;
  describeChoices();
  $("#see").hidden = !rows.length;
  if (!rows.length) showProblem("There are no rows below this header. Choose another header row or sheet.");
}

/** @returns {HTMLSelectElement[]} */
const roleLists = () => $$("#roles select");

/**
 * Returns the names of the columns that have a role, from left to right.
 * @param {string} role
 * @returns {string[]}
 */
function columnsWith(role) {
  const names = roleLists()
    .filter((select) => select.value === role)
    .map((select) => JSON.parse(String(select.dataset.column)));
  // Texts are joined as they were before, or as guessed, unless the user has chosen others.
  const usual = role === "text" ? (shown?.preview.text_columns ?? []) : [];
  return usual.length === names.length && names.every((name) => usual.includes(name)) ? usual : names;
}

/** Says in words what the chosen roles mean, and offers the controls that go with them. */
function describeChoices() {
  const [texts, labels] = [columnsWith("text"), columnsWith("label")];
  /** @type {Column[]} */
  const proposed = shown?.preview.columns ?? [];
  const hasAnswers = proposed.some(({ role }) => role === "answer");
  const isGuess =
    shown?.preview.labels_guessed &&
    proposed.some(({ name, role }) => role === "label" && labels.includes(name));
  const sentences = [
    texts.length ? `The model will read ${quoted(texts)}.` : "Choose at least one text column.",
    labels.length
      ? `It will learn the labels in ${quoted(labels)}.`
      : "No column is chosen for labels, so every row will wait for one.",
    isGuess
      ? "That is a guess: check that this column holds the answers that you want the model to give."
      : "",
    columnsWith("id").length ? "" : "With no id column, a row is recognised by its text.",
    hasAnswers ? "The model’s own answers in this file are not read." : "",
  ];
  $("#reading").textContent = sentences.join(" ");
  $("#reading").className = texts.length && labels.length && !isGuess ? "" : "problem";
  offer(separator, labels.length > 0);
  offer(dateOrder, columnsWith("time").length > 0);
}

/**
 * Returns the query of an upload with the choices on the screen.
 * @param {{chosen: Chosen, preview: Record<string, any>}} table
 */
async function queryFor({ chosen, preview }) {
  const hasLabels = columnsWith("label").length > 0;
  if (!columnsWith("text").length) throw new Failure("incomplete", "Choose at least one text column.");
  const query = new URLSearchParams({ name: chosen.file.name, to: hasLabels ? "both" : "inbox" });
  if (!preview.fixed) {
    query.set("keep_all", "true");
    for (const [role, field] of Object.entries(FIELDS)) {
      for (const name of columnsWith(role)) query.append(field, name);
    }
    if (hasLabels) query.set("label_separator", separator.value);
    if (columnsWith("time").length && dateOrder.value) query.set("date_order", dateOrder.value);
  }
  if (preview.sheet !== null) query.set("sheet", preview.sheet);
  if (preview.header_row !== null) query.set("header_row", preview.header_row);
  query.set("override", String(override.checked));
  query.set("author", String(await author()));
  return query;
}

/** Shows what the file would change with the choices on the screen, and lets Confirm send exactly that. */
function showPlan({ warning = "", keepsPanel = false } = {}) {
  const table = shown;
  if (!table) return;
  const dryRun = async () => {
    const query = await queryFor(table);
    return { query, summary: await request(`api/upload?${query}&dry_run=true`, table.chosen.bytes) };
  };
  step(
    dryRun,
    ({ query, summary }) => {
      query.set("yes", summary.confirmation);
      plan = { chosen: table.chosen, query };
      $("#effects").replaceChildren(...effectItems(summary));
      const doubts = [warning, ...summary.doubts].filter(Boolean);
      $("#doubts").replaceChildren(...doubts.map((doubt) => element("p", { className: "problem" }, doubt)));
      offer(override, override.checked || summary.kept_relabels > 0);
      $("#plan").hidden = false;
      if (!keepsPanel) $("#plan").focus();
    },
    keepsPanel,
  );
}

/**
 * Says what an upload did, and offers the next steps.
 * @param {string} name
 * @param {Record<string, any>} summary
 */
function showOutcome(name, summary) {
  const isInbox = "waiting" in summary;
  const [learnt, waiting] = isInbox ? [0, summary.added] : [summary.added, summary.inbox_added];
  const changed = summary.changed + (summary.inbox_changed ?? 0);
  const erased = (summary.removed ?? 0) + (summary.inbox_removed ?? 0);
  const sentences = [
    learnt ? `Learnt ${counted(learnt, "text")}.` : "",
    waiting ? `Added ${counted(waiting, "text")} to wait for a label.` : "",
    changed ? `Changed ${counted(changed, "text")}.` : "",
    erased ? `Erased ${counted(erased, "text")}.` : "",
    summary.kept_relabels ? `Kept the newer labels of ${counted(summary.kept_relabels, "text")}.` : "",
    summary.revised ? "" : "Nothing needed to change.",
  ];
  $("#done-title").textContent = `Uploaded ${name}`;
  $("#outcome").textContent = sentences.join(" ");
  $("#start").hidden = !(waiting || summary.waiting);
  $("#done [href=history]").hidden = !summary.revised;
  shown = null;
  form.reset();
  $("#table").hidden = $("#plan").hidden = true;
  $("#done").hidden = false;
  $("#done").focus();
}

/** Sends the request that the plan on the screen describes. A second click finds no plan, and does nothing. */
async function confirm() {
  if (!plan) return;
  const { chosen, query } = plan;
  const send = async () => {
    await read(chosen.file.slice(0, 1));
    // No choice can change while the store does, or the outcome would be dropped as an outdated reply.
    form.inert = true;
    try {
      return await request(`api/upload?${query}`, chosen.bytes);
    } catch (error) {
      if (hasCode(error, "needs_confirmation")) return null;
      throw error;
    } finally {
      form.inert = false;
    }
  };
  const warning = "Somebody has changed these texts meanwhile, so nothing was stored. This is the new plan.";
  await step(
    send,
    (summary) => (summary ? showOutcome(chosen.file.name, summary) : showPlan({ warning })),
    true,
  );
}

function chooseFile() {
  const file = fileInput.files?.[0];
  if (!file) return;
  shown = null;
  $("#table").hidden = $("#done").hidden = true;
  const largest = Number(form.dataset.largest);
  step(async () => {
    if (file.size > largest) throw new Failure("too_large", `The file is over ${largest / 1e6} MB.`);
    return previewOf({ file, bytes: await read(file) });
  }, showTable);
}

/**
 * Shows another sheet or header row of the same file.
 * @param {Record<string, string>} place
 */
function choosePlace(place) {
  const chosen = shown?.chosen;
  if (!chosen) return;
  step(() => previewOf(chosen, place), showTable);
}

/** @param {HTMLSelectElement} changed */
function chooseRole(changed) {
  for (const other of roleLists()) {
    const isRival = other !== changed && other.value === changed.value;
    if (isRival && SINGLE_ROLES.includes(changed.value)) other.value = "kept";
  }
  withdrawPlan();
  describeChoices();
}

form.addEventListener("change", ({ target }) => {
  if (target === fileInput) chooseFile();
  else if (target === sheet) choosePlace({ sheet: sheet.value });
  else if (target === headerRow)
    choosePlace({ ...(sheet.value && { sheet: sheet.value }), header_row: headerRow.value });
  else if (target === override) showPlan({ keepsPanel: true });
  else chooseRole(/** @type {HTMLSelectElement} */ (target));
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  // Until the chosen sheet and header row have arrived, the roles on the screen are those of another table.
  const { sheet: name, header_row: row } = shown?.preview ?? {};
  if (sheet.value === (name ?? "") && headerRow.value === String(row ?? "")) showPlan();
});
// A browser reports no change when the same file is chosen again, although it may have been edited.
fileInput.addEventListener("click", () => {
  fileInput.value = "";
});
$("#confirm").addEventListener("click", confirm);
// The user may have chosen a file before this script arrived.
chooseFile();
