// Signs in with the token in the URL's fragment. A browser never sends the fragment, so no log can hold it.

function signIn() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!token) return;
  history.replaceState(null, "", location.pathname + location.search);
  const root = new URL("..", import.meta.url);
  const next = location.pathname.slice(root.pathname.length) + location.search;
  const form = Object.assign(document.createElement("form"), { method: "post", action: root, hidden: true });
  for (const [name, value] of Object.entries({ token, next })) {
    form.append(Object.assign(document.createElement("input"), { type: "hidden", name, value }));
  }
  document.body.append(form);
  form.submit();
}

signIn();
// Pasting the address into a tab that already shows the page changes only the fragment.
addEventListener("hashchange", signIn);
