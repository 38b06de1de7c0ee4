// The learning curve on the Label screen. Measuring it takes seconds, so that is done only now and then.

import { $, report, request } from "./client.js";

/** It is measured again once the number of labels has changed by this share, and by at least this many. */
const SHARE = 0.1;
const FEWEST = 10;
/** With more labels than this it takes long, and so waits to be asked for. */
const MOST_UNASKED = 5000;

/** @type {HTMLButtonElement} */
const button = $("#curve button");
let labels = 0;
/** @type {number | null} */
let measuredAt = null;

/**
 * Takes the store's number of labelled documents, and measures the curve if that is due.
 * @param {number} count
 */
export function followLabels(count) {
  labels = count;
  $("#curve").hidden = !count;
  button.hidden = count === measuredAt;
  const isDue = measuredAt === null || Math.abs(count - measuredAt) >= Math.max(SHARE * measuredAt, FEWEST);
  // A failure here is not reported, because it would hide a notice about the user's own labels.
  if (count && isDue && count <= MOST_UNASKED && !button.disabled) measure().catch(() => {});
}

async function measure() {
  const count = labels;
  button.disabled = true;
  button.textContent = "Measuring…";
  try {
    $("#measured").replaceWith($("#measured", await request("curve")));
    measuredAt = count;
  } finally {
    button.disabled = false;
    button.textContent = "Measure now";
    button.hidden = labels === measuredAt;
  }
}

button.addEventListener("click", () => measure().catch(report));
