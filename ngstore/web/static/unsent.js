// Shows the labels that are late or were refused, until they are saved or the user has dismissed them.
// Every screen has the badge, and goes on sending. The Label and Review screens also have the list.

import { $, ask, counted, element, forgetAuthor, quoted } from "./client.js";
import { entries, forget, obstacle, onChange, sendAll } from "./outbox.js";

/** A label normally takes a moment to save, and is shown only if it takes longer than this. */
const LATE_MS = 1_500;

const list = document.querySelector("#unsent");
/** @type {Map<string, number>} When each entry was first seen waiting. */
const waitingSince = new Map();
let drawn = "";

/** @param {import("./outbox.js").Entry} entry */
function described({ id, labels, excerpt, undoes }) {
  const link = element("a", { href: `document?${new URLSearchParams({ id })}` }, quoted([excerpt || id]));
  return [`${undoes ? "Taking back " : ""}${quoted(labels)} for `, link];
}

/** Returns all the waiting entries if the first of them is late, and otherwise none. */
function lateEntries() {
  const waiting = entries("waiting");
  for (const { key } of waiting.filter((entry) => !waitingSince.has(entry.key))) {
    waitingSince.set(key, Date.now());
    setTimeout(draw, LATE_MS + 50);
  }
  const waited = Date.now() - (waitingSince.get(waiting[0]?.key) ?? Date.now());
  return obstacle || waited >= LATE_MS ? waiting : [];
}

function draw() {
  const [late, refused] = [lateEntries(), entries("refused")];
  // Drawing the same again would take the focus away, and make a screen reader repeat it.
  const contents = JSON.stringify([late, refused, obstacle?.message]);
  if (contents === drawn) return;
  drawn = contents;
  const count = late.length + refused.length;
  const href = list ? "#unsent" : "./#unsent";
  const badge = element("a", { href }, `${counted(count, "label")} not saved${refused.length ? "" : " yet"}`);
  $("#unsent-badge").replaceChildren(count ? badge : "");
  if (!list) return;

  $("#unsent").hidden = !count;
  $("#delayed").hidden = !late.length;
  const cause = obstacle?.message ?? "The server is slow to answer.";
  $("#delayed p").textContent = `${cause} These are kept in this browser, and will be sent automatically.`;
  $("#delayed ul").replaceChildren(...late.map((entry) => element("li", {}, ...described(entry))));
  $("#refused").replaceChildren(
    ...refused.map((entry) => {
      const button = element("button", { type: "button", onclick: () => forget([entry]) }, "Dismiss");
      return element("li", {}, ...described(entry), `. ${entry.reason} `, button);
    }),
  );
}

if (list) {
  $("#send-now").addEventListener("click", sendAll);
  $("#discard").addEventListener("click", async () => {
    const waiting = entries("waiting");
    const question = `This stops sending ${counted(waiting.length, "label")}. Any that did not arrive will be lost.`;
    if (await ask(question)) forget(waiting);
  });
}

$("#sign-out").addEventListener("submit", async (event) => {
  event.preventDefault();
  const unsent = entries("waiting").length;
  const warning = `This browser still has ${counted(unsent, "label")} to send, and cannot until you sign in again.`;
  if (unsent && !(await ask(warning))) return;
  forgetAuthor();
  /** @type {HTMLFormElement} */ (event.target).submit();
});

onChange(draw);
draw();
sendAll();
