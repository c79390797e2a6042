// The browse page: results and map follow the filters as they change, and items open beside them.

import { api } from "./api.js";
import { byId, element, setText } from "./dom.js";
import { refresh } from "./live.js";
import { PointMap } from "./map.js";
import { drawSelection } from "./selection.js";

const TYPING_MS = 150;
const PREPARING_MS = 1_500;

const filters = byId("filters");
const picked = byId("picked");
const map = new PointMap(byId("map").querySelector("canvas"), {
  onPick: showItem,
  onArea: (area) => filter({ area: area.join() }),
});
let latest, timer, opener, mapped;

function filter(changes = {}) {
  const chosen = { ...Object.fromEntries(new FormData(filters)), ...changes };
  const query = new URLSearchParams(Object.entries(chosen).filter(([, value]) => value));
  history.replaceState(null, "", `${location.pathname}?${query}`);
  return update({ asked: true });
}

async function update(options) {
  clearTimeout(timer);
  latest?.abort();
  const { signal } = (latest = new AbortController());
  const updated = await refresh(location.href, { ...options, signal });
  if (signal.aborted) return;
  byId("stale").hidden = updated;
  setText(byId("announced"), byId("found").textContent);
  drawSelection();
  drawMap();
}

async function drawMap() {
  const { url, drawn, busy } = byId("map-state").querySelector("h2").dataset;
  if (busy !== undefined) timer = setTimeout(update, PREPARING_MS);
  byId("map").hidden = drawn === undefined;
  if (drawn === undefined) return;
  mapped = url;
  const points = await api(url).catch(() => null);
  if (mapped !== url) return;
  if (!points) return void (byId("stale").hidden = false);
  const area = new URLSearchParams(location.search).get("area")?.split(",").map(Number);
  map.show(points, area ?? [0, 0, points.side, points.side]);
  const [some, all] = [points.ids.length, points.count].map((each) => each.toLocaleString("en"));
  setText(byId("map-count"), some === all ? "" : `A sample of ${some} out of ${all}.`);
  const present = new Set(points.labels);
  const classes = points.classes.filter((_, at) => present.has(at));
  byId("map-legend").replaceChildren(...classes.map(legendEntry));
}

function legendEntry({ name, colour }) {
  const menu = filters.elements.label;
  const button = element("button", { className: "plain dot clip" }, name);
  button.style.setProperty("--ink-of-part", colour);
  button.onclick = () => {
    menu.value = menu.value === name ? "" : name;
    filter();
  };
  return element("li", {}, button);
}

async function showItem(id) {
  opener = document.activeElement;
  const shown = await refresh(`${picked.dataset.url}${id}/${location.search}`, { asked: true });
  byId("stale").hidden = shown;
  if (!shown) return;
  map.mark(Number(id));
  picked.hidden = false;
  picked.focus({ preventScroll: true });
  picked.scrollIntoView({ block: "nearest" });
}

function closeItem() {
  picked.hidden = true;
  map.mark(null);
  opener?.focus({ preventScroll: true });
}

filters.addEventListener("input", ({ target }) => {
  clearTimeout(timer);
  timer = setTimeout(filter, target.type === "search" ? TYPING_MS : 0);
});
filters.addEventListener("submit", (event) => {
  event.preventDefault();
  filter();
});
addEventListener("click", (event) => {
  const link = event.target.closest("[data-item], #close-item");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (link.dataset.item) showItem(link.dataset.item);
  else closeItem();
});
addEventListener("keydown", (event) => {
  if (event.key === "Escape" && picked.contains(event.target)) closeItem();
  if (event.key === "/" && !event.target.matches("[type=search], select")) {
    event.preventDefault();
    filters.elements.q.focus();
  }
});

drawSelection();
drawMap();
