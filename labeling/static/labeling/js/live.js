// Replacing the parts of a page marked `data-live`, without disturbing the person who reads it.

import { byId } from "./dom.js";

// Each part as the server last sent it. The page's own copy changes as folds open.
const sent = new Map(
  [...document.querySelectorAll("[data-live]")].map((part) => [part.id, part.innerHTML]),
);

/**
 * Fetch `url` and take over each live part that changed. Tell whether that worked.
 * A part with selected text is left alone, unless the person `asked` for the change.
 */
export async function refresh(url, { asked = false, ...options } = {}) {
  let html;
  try {
    const response = await fetch(url, options);
    if (!response.ok || response.redirected) return false;
    html = await response.text();
  } catch {
    return false;
  }
  const fresh = new DOMParser().parseFromString(html, "text/html");
  for (const { id, innerHTML } of fresh.querySelectorAll("[data-live]")) {
    const part = byId(id);
    if (!part || sent.get(id) === innerHTML || (!asked && isSelected(part))) continue;
    replace(part, innerHTML);
    sent.set(id, innerHTML);
  }
  return true;
}

function isSelected(part) {
  return !getSelection().isCollapsed && getSelection().containsNode(part, true);
}

function replace(part, html) {
  const focused = part.contains(document.activeElement) && document.activeElement.id;
  const states = [...part.querySelectorAll("details[id], .scroll[id]")].map(
    ({ id, open, scrollTop, scrollLeft }) => ({ id, open, scrollTop, scrollLeft }),
  );
  part.innerHTML = html;
  for (const { id, ...state } of states) Object.assign(byId(id) ?? {}, state);
  if (focused) byId(focused)?.focus({ preventScroll: true });
}
