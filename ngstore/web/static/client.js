// What every screen needs: requests, questions, notices and the user's name.

export const $ = (selector, root = document) => root.querySelector(selector);
export const $$ = (selector, root = document) => [...root.querySelectorAll(selector)];
export const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

/** Keeps right-to-left text from reordering the sentence around it. */
export const quoted = (names) => names.map((name) => `“\u2068${name}\u2069”`).join(", ");

/** Strings become text nodes, never markup. */
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export class Failure extends Error {
  constructor(code, message, confirmation) {
    super(message.charAt(0).toUpperCase() + message.slice(1));
    this.code = code;
    this.confirmation = confirmation;
  }
}

/** JSON as a value, or HTML as a document. Without a body, it is a GET. */
export async function request(path, body) {
  const isFile = body instanceof Blob;
  const headers = { "content-type": isFile ? "application/octet-stream" : "application/json", "ngstore-interface": "page" };
  let reply;
  try {
    reply = await fetch(path, body ? { method: "POST", headers, body: isFile ? body : JSON.stringify(body) } : { headers });
  } catch {
    throw new Failure("unreachable", "The server cannot be reached. Check your connection, and try again.");
  }
  const isJson = reply.headers.get("content-type")?.includes("json");
  if (reply.ok) return isJson ? reply.json() : new DOMParser().parseFromString(await reply.text(), "text/html");
  if (reply.status === 401) throw new Failure("bad_token", "You are no longer signed in. Reload the page.");
  const { code, message, confirmation } = isJson ? (await reply.json()).error : { message: `The server replied ${reply.status}.` };
  throw new Failure(code, message, confirmation);
}

/** Sends a change, and again each time that the user agrees to what a guard shows. Returns null if they do not. */
export async function guarded(send) {
  let agreed = {};
  for (;;) {
    try {
      return await send(agreed);
    } catch (failure) {
      if (failure.code !== "needs_confirmation") throw failure;
      if (!(await ask(failure.message))) return null;
      agreed = { yes: failure.confirmation };
    }
  }
}

export async function change(path, body) {
  const name = await author();
  return guarded((agreed) => request(`api/${path}`, { ...body, ...agreed, author: name }));
}

function closed(dialog) {
  dialog.returnValue = "";
  if (!dialog.open) dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue), { once: true }));
}

export async function ask(question) {
  $("#question-text").textContent = question;
  return (await closed($("#question"))) === "yes";
}

export async function author({ anew = false } = {}) {
  const input = $("#name-dialog input");
  while (anew || !localStorage.getItem("ngstore-author")) {
    input.value = localStorage.getItem("ngstore-author") ?? "";
    await closed($("#name-dialog"));
    if (input.value.trim()) localStorage.setItem("ngstore-author", input.value.trim());
    anew = false;
  }
  return ($("#author bdi").textContent = localStorage.getItem("ngstore-author"));
}

/** It stays until the next one, or until it is closed. `action` is a button's title and its function. */
export function notify(message, { problem = false, action } = {}) {
  const notice = $("#notice");
  const button = (title, act) => element("button", { type: "button", onclick: act }, title);
  notice.className = problem ? "failed" : "";
  notice.replaceChildren(element("p", {}, message), action ? button(...action) : "", button("Close", dismiss));
}

export const dismiss = () => $("#notice").replaceChildren();

export function report(failure) {
  if (!(failure instanceof Failure)) throw failure;
  notify(failure.message, { problem: true });
}
