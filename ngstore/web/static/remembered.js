// Lists that the browser keeps from one visit to the next. All the tabs on one store share them.

import { $ } from "./client.js";

/** The identity of the store that this page shows, or "" if there is none yet. */
export const storeIdentity = $("main").dataset.store ?? "";

/**
 * Gives access to a stored list. Ids and revisions mean something else in another store, so each has its own.
 * @template T
 * @param {string} name
 * @returns {{read: () => T[], write: (items: T[]) => void}}
 */
export function remembered(name) {
  const key = `ngstore-${name}-${storeIdentity}`;
  return {
    read: () => JSON.parse(localStorage.getItem(key) ?? "[]"),
    write: (items) => localStorage.setItem(key, JSON.stringify(items)),
  };
}
