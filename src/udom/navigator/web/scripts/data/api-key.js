// The API key. It is stored for this tab only, and is sent in a header, never in a URL.

import { h } from "../dom.js";
import { openDialog, renderCommand } from "../widgets.js";

const STORAGE_KEY = "udom-key";
let pendingPrompt = null;

// Read once: a page shows the data of one tenant, so all its requests use one key.
const apiKey = sessionStorage.getItem(STORAGE_KEY);

export const getApiKey = () => apiKey;
export const clearApiKey = () => sessionStorage.removeItem(STORAGE_KEY);

/**
 * Prompts for a key, and reloads the page with it. The promise never resolves; it rejects if the user cancels.
 *
 * The new key may belong to another tenant, so no rejected request is retried and no page state is preserved.
 * Concurrent requests share one dialog.
 */
export function promptForApiKey(isWrite) {
  pendingPrompt ??= new Promise((_, reject) => {
    // Anything but printable ASCII could not be sent in a header.
    const keyInput = h("input", { type: "password", required: true, autofocus: true, pattern: "\\s*[!-~]+\\s*" });
    const onsubmit = (event) => {
      event.preventDefault();
      sessionStorage.setItem(STORAGE_KEY, keyInput.value.trim());
      location.reload();
    };
    const dialog = openDialog(
      "small",
      "This server needs a key",
      apiKey !== null && h("p.problem", { role: "alert" }, "The server did not accept that key."),
      isWrite && h("p", null, "Your action was not carried out. Repeat it after you have entered a key."),
      h(
        "form.stack",
        { onsubmit },
        h("label.field", null, "Key", keyInput),
        h("button.button.primary", null, "Continue"),
      ),
      h("p.muted", null, "Whoever runs the server makes one with:"),
      renderCommand("udom tenant create NAME"),
    );
    dialog.addEventListener("close", () => {
      pendingPrompt = null;
      reject(new Error("This server needs a key."));
    });
  });
  return pendingPrompt;
}
