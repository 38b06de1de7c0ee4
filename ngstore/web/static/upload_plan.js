// Describes the dry run of an upload, in lines that continue the heading "This file would:".

import { counted, element, quoted } from "./client.js";

/** @typedef {{id: string, excerpt: string, before: string, after: string}} Example */
/** @typedef {{kind: string, records: number, examples: Example[]}} Change */

/** @type {Record<string, (texts: string) => string>} */
const SENTENCES = {
  erased: (texts) => `erase ${texts} for good, with no way back`,
  replaced: (texts) => `replace ${texts} for good, because the file has other words under the same id`,
  unlabelled: (texts) => `take the labels away from ${texts}, because the file now has none`,
  relabelled: (texts) => `change the labels of ${texts}`,
  overwritten: (texts) => `overwrite values in the other columns of ${texts}, for good`,
  learnt: (texts) => `learn the labels of ${texts}`,
  waiting: (texts) => `add ${texts} to wait for a label`,
};
const HARMLESS = ["learnt", "waiting"];
const NAMES_SHOWN = 12;

/**
 * Describes what happens to one record.
 * @param {string} kind
 * @param {Example} example
 */
function describeExample(kind, { id, excerpt, before, after }) {
  if (kind === "replaced") return `${quoted([id])}: from ${quoted([before])} to ${quoted([after])}`;
  const text = quoted([excerpt]);
  if (before) return `${text}: from ${quoted([before])} to ${after ? quoted([after]) : "no label"}`;
  return after ? `${text} as ${quoted([after])}` : text;
}

/**
 * Creates the item for one kind of change, with its examples below it.
 * @param {Change} change
 */
function changeItem({ kind, records, examples }) {
  const sentence =
    SENTENCES[kind](counted(records, "text")) + (records > examples.length ? ", such as:" : ":");
  const items = examples.map((example) => element("li", {}, describeExample(kind, example)));
  const className = HARMLESS.includes(kind) ? "" : "harmful";
  return element(
    "li",
    { className },
    element("span", {}, sentence),
    element("ul", { className: "note" }, ...items),
  );
}

/**
 * Returns the sentences about categories, and about the rows that change nothing.
 * @param {Record<string, any>} summary
 */
function remarks(summary) {
  /** @type {Change[]} */
  const planned = summary.planned;
  const erased = planned.find((change) => change.kind === "erased")?.records ?? 0;
  const lines = [];
  const names = summary.new_categories ?? [];
  if (names.length) {
    const more = names.length > NAMES_SHOWN ? ` and ${names.length - NAMES_SHOWN} more` : "";
    const noun = names.length === 1 ? "category" : "categories";
    lines.push(`make the ${noun} ${quoted(names.slice(0, NAMES_SHOWN))}${more}`);
  }
  for (const { name, lost, documents } of summary.category_losses ?? []) {
    lines.push(`take ${lost} of ${counted(documents, "text")} out of ${quoted([name])}`);
  }
  /** @type {[number, string][]} */
  const counts = [
    [summary.dropped_corrections?.length, "discard the labels that were given here to {}"],
    [summary.kept_relabels, "keep the labels that were given here to {}, although the file differs"],
    [summary.redirected, "give {} the name that their category has now"],
    [
      summary.unchanged,
      "waiting" in summary ? "leave {} waiting as before" : "leave the labels of {} as before",
    ],
    [(summary.labelled ?? 0) + (summary.unlabelled ?? 0), "keep the labels of {} with none in the file"],
    [summary.repeats, "merge {} into an earlier row that is the same"],
    // A row whose text is now empty erases the stored one, and is listed above.
    [summary.empty - erased, "leave out {} with no text"],
    [summary.kept_out, "keep out {} that somebody removed earlier"],
  ];
  for (const [number, sentence] of counts) {
    if (number > 0) lines.push(sentence.replace("{}", counted(number, "row")));
  }
  for (const [reason, number] of Object.entries(summary.left_out ?? {})) {
    lines.push(`leave out ${counted(number, "row")} ${reason}`);
  }
  return lines;
}

/**
 * Creates a list item for each effect of an upload, with the most harmful first.
 * @param {Record<string, any>} summary
 */
export function effectItems(summary) {
  const items = [
    ...summary.planned.map(changeItem),
    ...remarks(summary).map((line) => element("li", {}, line)),
  ];
  return items.length ? items : [element("li", {}, "change no text and no label")];
}
