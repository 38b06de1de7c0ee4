// The Categories screens: renaming and merging, each after a preview, and reading names as paths.

import { ask, change, counted, Failure, jsonData, notify, quoted } from "./client.js";
import { actions, changeAndShow, required, show, ticked, typed } from "./page.js";

const MOVES_SHOWN = 8;

/**
 * Says what a rename or a merge would move, and returns whether the user wants it.
 * @param {string} route
 * @param {object} body
 */
async function agreesToMoves(route, body) {
  /** @type {{moves: {name: string, new_name: string, documents: number}[], changed: number} | null} */
  const preview = await change(route, { ...body, dry_run: true });
  if (!preview) return false;
  const { moves, changed } = preview;
  if (!moves.length) throw new Failure("incomplete", "Nothing would move. Give another name.");
  const lines = moves
    .slice(0, MOVES_SHOWN)
    .map(
      (move) =>
        `• ${move.documents.toLocaleString("en")} from ${quoted([move.name])} to ${quoted([move.new_name])}`,
    );
  if (moves.length > MOVES_SHOWN) lines.push(`• those of ${moves.length - MOVES_SHOWN} more`);
  const afterwards = "Later files that use an old name get the new one. You can undo this.";
  return ask([`This moves ${counted(changed, "document")}:`, ...lines, "", afterwards].join("\n"));
}

actions.merge = async (form) => {
  const names = required(ticked(form, "id"), "Select the categories to merge first.");
  const [into] = required(typed(form.into), "Name the category that they become.");
  if (!(await agreesToMoves("categories/merge", { names, into }))) return;
  await changeAndShow("categories/merge", { names, into }, `Merged ${quoted(names)} into ${quoted([into])}.`);
};

actions.rename = async (form) => {
  const [name] = required(typed(form.new_name), "Give the new name first.");
  const body = { name: jsonData(form, "name"), new_name: name };
  if (!(await agreesToMoves("categories/rename", body))) return;
  const address = `category?${new URLSearchParams({ name })}`;
  await changeAndShow("categories/rename", body, `Renamed it ${quoted([name])}.`, address);
};

actions.paths = async (form) => {
  const separator = jsonData(form, "separator");
  await change("categories/paths", { separator });
  await show();
  notify(separator ? "The categories are now a tree." : "The categories are now a plain list.");
};
