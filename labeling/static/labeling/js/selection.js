// Which of the results are selected. A click with Shift selects a run of them.

import { byId, setText } from "./dom.js";

const boxes = () => [...byId("results").querySelectorAll("[name=item]")];
let last;

export function drawSelection() {
  const all = byId("select-all");
  const ticked = boxes().filter((box) => box.checked).length;
  const count = all?.checked ? Number(all.dataset.count) : ticked;
  if (byId("select-page")) byId("select-page").checked = ticked === boxes().length;
  byId("selection").hidden = !count;
  setText(byId("selected"), `${count.toLocaleString("en")} selected`);
}

byId("results").addEventListener("click", ({ target, shiftKey }) => {
  if (target.type !== "checkbox") return;
  const all = byId("select-all");
  let run = boxes();
  if (target.name === "item") {
    const ends = [target, shiftKey && last?.isConnected ? last : target].map((b) => run.indexOf(b));
    run = run.slice(Math.min(...ends), Math.max(...ends) + 1);
    last = target;
  }
  for (const box of run) box.checked = target.checked;
  if (all && target !== all) all.checked = false;
  drawSelection();
});
