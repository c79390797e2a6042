// What each key does on the labelling screen.

import { byId } from "./dom.js";
import { zoom } from "./zoom.js";

// Letters and digits belong to the classes. These work until something is typed into the filter.
const BUTTONS = {
  ArrowLeft: "undo",
  ArrowRight: "skip",
  "?": "unclear",
  "!": "flag",
  "+": "propose",
  "/": "open-guide",
  "<": "open-history",
};
const PAGE_SHARE = 0.8;

const press = (id) => () => byId(id).click();

export function listenForKeys(choices) {
  addEventListener("keydown", (event) => {
    if (event.isComposing || document.querySelector("dialog[open]")) return;
    const command = commandFor(event, choices);
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const pages = { PageDown: 1, PageUp: -1 }[event.key];
    if (command) {
      event.preventDefault();
      // A key held down must not label items that nobody has read.
      if (!event.repeat) command();
    } else if ((step || pages) && event.target === choices.filter) {
      event.preventDefault();
      if (step) choices.move(step);
      else byId("item").scrollBy(0, pages * PAGE_SHARE * byId("item").clientHeight);
    } else if (/^\S$/u.test(event.key) && !event.ctrlKey && !event.metaKey) {
      choices.filter?.focus();
    }
  });
}

function commandFor({ key, ctrlKey, metaKey, altKey, shiftKey, target }, choices) {
  const typed = choices.filter?.value;
  const onControl = target.closest("a, button, summary");
  // Some layouts need AltGr, which Windows reports as Ctrl with Alt.
  if (metaKey || ctrlKey !== altKey)
    return key === "z" && !altKey && !shiftKey && !typed ? press("undo") : null;
  if (key === "Enter") return onControl ? null : () => choices.chooseHighlighted();
  if (key === "Escape" && typed) return () => choices.clearFilter();
  if (key === "Escape") return byId("guide").hidden ? null : press("close-guide");
  if (typed) return null;
  if (key === " " && !onControl && !byId("zoom").hidden) return zoom;
  if (key in BUTTONS) return press(BUTTONS[key]);
  return !choices.filter && /^[a-z\d]$/i.test(key) ? () => choices.chooseByKey(key) : null;
}
