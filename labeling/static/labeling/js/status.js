// What the labelling and review screens say about progress and about saving.

import { byId, element, setText } from "./dom.js";

export function drawCounts(counts) {
  for (const target of document.querySelectorAll("[data-count]")) {
    setText(target, counts[target.dataset.count].toLocaleString("en"));
  }
  let sum = 0;
  for (const part of ["human", "accepted", "unclear"]) {
    sum += counts[part];
    const width = `${(100 * sum) / (counts.items || 1)}%`;
    document.querySelector(`[data-part="${part}"]`).setAttribute("width", width);
  }
}

/** `trouble` is "", "offline" or "signed-out". */
export function drawSaving(outbox, trouble) {
  const { waiting, refused } = outbox;
  const unsaved = waiting.length + refused.length;
  let [state, words] = waiting.length ? ["saving", "Saving…"] : ["saved", "All saved"];
  if (refused.length || (unsaved && trouble)) [state, words] = ["stuck", `${unsaved} not saved`];
  byId("save-state").dataset.state = state;
  setText(byId("save-state"), words);
  for (const id of ["offline", "signed-out"]) byId(id).hidden = trouble !== id;

  byId("refused").hidden = !refused.length;
  byId("refused").querySelector("button").onclick = () => outbox.dismissRefused();
  const list = byId("refused").querySelector("ul");
  if (list.children.length !== refused.length) {
    const lines = refused.map(({ what, refusal }) => `${what} was not saved. ${refusal}`);
    list.replaceChildren(...lines.map((line) => element("li", {}, line)));
  }
}
