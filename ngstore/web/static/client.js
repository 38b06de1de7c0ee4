// Helpers that every screen uses, for requests, confirmations, notices and the user's name.

/**
 * Finds an element that the page's templates always provide.
 * @template {HTMLElement} [T=HTMLElement]
 * @param {string} selector
 * @param {ParentNode} root
 */
export function $(selector, root = document) {
  return /** @type {T} */ (root.querySelector(selector));
}

/**
 * Finds all the matching elements, as an array.
 * @template {HTMLElement} [T=HTMLElement]
 * @param {string} selector
 * @param {ParentNode} root
 */
export function $$(selector, root = document) {
  return /** @type {T[]} */ ([...root.querySelectorAll(selector)]);
}

/**
 * Formats a number with its noun, as in "1 text" or "2 texts".
 * @param {number} number
 * @param {string} noun
 */
export function counted(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

/**
 * Quotes and joins names. Each is isolated, so that right-to-left text cannot reorder the sentence.
 * @param {string[]} names
 */
export function quoted(names) {
  return names.map((name) => `“\u2068${name}\u2069”`).join(", ");
}

/**
 * Parses the JSON that a template has put in one of an element's data attributes.
 * @param {HTMLElement} owner
 * @param {string} name
 */
export function jsonData(owner, name) {
  return JSON.parse(owner.dataset[name] ?? "null");
}

/**
 * Creates an element. Strings among its children become text nodes, and never markup.
 * @param {string} tag
 * @param {object} properties
 * @param {...(Node | string)} children
 */
export function element(tag, properties, ...children) {
  const created = Object.assign(document.createElement(tag), properties);
  created.append(...children);
  return created;
}

/** An expected failure, whose message is shown to the user. */
export class Failure extends Error {
  /**
   * @param {string} code
   * @param {string} message
   * @param {string} [confirmation] The value of `yes` that allows the change which a guard has stopped.
   */
  constructor(code, message, confirmation) {
    super(message.charAt(0).toUpperCase() + message.slice(1));
    this.code = code;
    this.confirmation = confirmation;
    /** Whether the same request may succeed later. It may also have been carried out already. */
    this.mayPass = false;
  }
}

/**
 * Creates a failure that is no fault of the request.
 * @param {string} code
 * @param {string} message
 */
const passingFailure = (code, message) => Object.assign(new Failure(code, message), { mayPass: true });

/** Returns a name that nobody else will choose. `crypto.randomUUID` is missing without HTTPS. */
export function randomName() {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}

/**
 * Makes the second click of a double click do nothing, since another button may be under the pointer by then.
 * @param {HTMLElement} area
 */
export function ignoreDoubleClicks(area) {
  /** @param {MouseEvent} event */
  const ignore = (event) => {
    if (event.detail < 2 || !(/** @type {HTMLElement} */ (event.target).closest("button"))) return;
    event.preventDefault();
    event.stopPropagation();
  };
  area.addEventListener("click", ignore, { capture: true });
}

/**
 * Tests whether a caught error is a failure with the given code.
 * @param {unknown} error
 * @param {string} code
 * @returns {error is Failure}
 */
export function hasCode(error, code) {
  return error instanceof Failure && error.code === code;
}

/**
 * Sends a POST, or a GET if there is no body. It returns JSON as a value, and HTML as a document.
 * @param {string} path
 * @param {object} [body] A file, or a value to send as JSON.
 * @param {number} [patience] How many milliseconds to wait for the reply. By default there is no limit.
 * @returns {Promise<any>}
 */
export async function request(path, body, patience) {
  const isFile = body instanceof Blob;
  const headers = {
    "content-type": isFile ? "application/octet-stream" : "application/json",
    // This asks for messages that name the page's controls instead of the API's fields.
    "ngstore-interface": "page",
  };
  let reply;
  let content;
  try {
    const method = body ? "POST" : "GET";
    const signal = patience ? AbortSignal.timeout(patience) : null;
    reply = await fetch(path, { method, headers, signal, body: isFile ? body : JSON.stringify(body) });
    content = await reply.text();
  } catch {
    throw passingFailure("unreachable", "The server cannot be reached. Check your connection.");
  }
  const isJson = reply.headers.get("content-type")?.includes("json");
  if (reply.ok) return isJson ? JSON.parse(content) : new DOMParser().parseFromString(content, "text/html");
  if (reply.status === 401)
    throw passingFailure("bad_token", "You are no longer signed in. Reload the page.");
  // A proxy in between answers in its own way.
  const error = isJson && JSON.parse(content).error;
  if (!error?.message) throw passingFailure("failed", `The server replied ${reply.status}.`);
  if (reply.status >= 500) throw passingFailure(error.code, error.message.replace(/\.?$/, "."));
  throw new Failure(error.code, error.message, error.confirmation);
}

/**
 * Sends a change, and sends it again each time that the user confirms a guard's question.
 * It returns the server's reply, or null if the user cancels.
 * @param {(agreed: object) => Promise<any>} send
 */
export async function withConfirmation(send) {
  let agreed = {};
  for (;;) {
    try {
      return await send(agreed);
    } catch (error) {
      if (!hasCode(error, "needs_confirmation")) throw error;
      if (!(await ask(error.message))) return null;
      agreed = { yes: error.confirmation };
    }
  }
}

/**
 * Posts a change to the API in the user's name. It returns null if the user cancels.
 * @param {string} route
 * @param {object} body
 */
export async function change(route, body) {
  const name = await author();
  return withConfirmation((agreed) => request(`api/${route}`, { ...body, ...agreed, author: name }));
}

/**
 * Opens a dialog, and returns the value of the button that closes it.
 * @param {HTMLDialogElement} dialog
 * @returns {Promise<string>}
 */
function showDialog(dialog) {
  dialog.returnValue = "";
  if (!dialog.open) dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue), { once: true });
  });
}

/**
 * Asks a question in a dialog, and returns whether the user agreed.
 * @param {string} question
 */
export async function ask(question) {
  $("#question-text").textContent = question;
  return (await showDialog($("#question"))) === "yes";
}

const AUTHOR_KEY = "ngstore-author";

/** Returns the name that the user has given, or "" if there is none yet. */
export const knownAuthor = () => localStorage.getItem(AUTHOR_KEY) ?? "";
export const forgetAuthor = () => localStorage.removeItem(AUTHOR_KEY);

/** Returns the user's name. It asks for one if the browser has stored none, or if `askAgain` is set. */
export async function author({ askAgain = false } = {}) {
  /** @type {HTMLInputElement} */
  const input = $("#name-dialog input");
  while (askAgain || !knownAuthor()) {
    // Another caller may be asking already, and what the user has typed must stay.
    if (!input.closest("dialog")?.open) input.value = knownAuthor();
    await showDialog($("#name-dialog"));
    if (input.value.trim()) localStorage.setItem(AUTHOR_KEY, input.value.trim());
    askAgain = false;
  }
  const name = knownAuthor();
  $("#author bdi").textContent = name;
  return name;
}

/** @typedef {{title: string, run: () => void}} Action A button in a notice. */

/**
 * Shows a notice, which stays until it is closed or another replaces it.
 * @param {string} message
 * @param {{problem?: boolean, action?: Action}} options
 */
export function notify(message, { problem = false, action } = {}) {
  const close = { title: "Close", run: dismiss };
  const actions = action ? [action, close] : [close];
  const buttons = actions.map(({ title, run }) => element("button", { type: "button", onclick: run }, title));
  $("#notice").className = problem ? "failed" : "";
  fillNotice(element("p", {}, message), ...buttons);
}

/**
 * Sets the notice's contents. On a phone the body then scrolls in the space above it, from the same place.
 * @param {...HTMLElement} contents
 */
function fillNotice(...contents) {
  const top = Math.max(scrollY, document.body.scrollTop);
  $("#notice").replaceChildren(...contents);
  document.documentElement.style.setProperty("--notice", `${$("#notice").offsetHeight}px`);
  for (const scroller of [window, document.body]) scroller.scrollTo({ top });
}

/** Closes the notice. */
export function dismiss() {
  fillNotice();
}

/**
 * Shows an expected failure in a notice, and rethrows any other error.
 * @param {unknown} error
 * @param {Action} [action]
 */
export function report(error, action) {
  if (!(error instanceof Failure)) throw error;
  notify(error.message, { problem: true, action });
}
