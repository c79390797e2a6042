// Redraws the preview when a column changes. Typed fields are not part of what is redrawn.

import { byId } from "./dom.js";
import { refresh } from "./live.js";

const form = byId("preview-form");
let latest;
let submitted = false;

// Another encoding or sheet has other columns, so the page loads afresh.
byId("opening")?.addEventListener("change", ({ currentTarget }) => currentTarget.requestSubmit());

/** Offer only the columns that have no other use. */
function hideTakenColumns() {
  for (const boxes of form.querySelectorAll("#more-text, #features")) {
    const uses = ["id", "label", "vector", ...(boxes.id === "more-text" ? ["text"] : [])];
    const taken = uses.map((use) => form.elements[`${use}_column`]?.value);
    for (const box of boxes.elements) box.parentElement.hidden = taken.includes(box.value);
    boxes.hidden = [...boxes.elements].every((box) => box.parentElement.hidden);
  }
}

hideTakenColumns();
byId("choices")?.addEventListener("change", async () => {
  hideTakenColumns();
  latest?.abort();
  const { signal } = (latest = new AbortController());
  form.ariaBusy = "true";
  const updated = await refresh(location.href, {
    method: "POST",
    body: new FormData(form),
    signal,
  });
  if (signal.aborted) return;
  form.ariaBusy = "false";
  byId("stale").hidden = updated;
});

// A second click would find the file gone, and show that instead of the new import.
form.addEventListener("submit", (event) => {
  if (submitted) event.preventDefault();
  submitted = true;
  form.ariaBusy = "true";
});
addEventListener("pageshow", () => {
  submitted = false;
  form.ariaBusy = "false";
});
