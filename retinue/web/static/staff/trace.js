// The console shows this page in a frame, since the trace needs inline styles and the console allows none.

import { Api, path } from "../common/api.js";
import { forThisTab } from "../common/storage.js";

const api = Object.assign(new Api(), { token: forThisTab.get("staff token") });
try {
  const thread = new URLSearchParams(location.search).get("thread");
  document.body.innerHTML = (await api.get(path`conversations/${thread}/trace`)).html; // Escaped by the server.
} catch (error) {
  document.body.textContent = error.message || "The server cannot be reached.";
}
addEventListener("keydown", (event) => event.key === "Escape" && frameElement?.closest("dialog").close());
