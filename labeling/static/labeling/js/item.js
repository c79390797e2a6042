// Drawing an item: a text, a table row or an image.

import { byId, element } from "./dom.js";
import { resetZoom } from "./zoom.js";

const LONG_TEXT = 280;
const LONG_CELL = 60;
const WIDE_ROW = 30;
const GLIMPSE = 200;
const TINY_PIXELS = 128;
const REASONS = {
  coverage: "New ground",
  uncertain: "The model is unsure",
  disagreement: "The methods disagree",
  rare_class: "Looking for a rare class",
  arrival: "Just arrived",
};

const images = new WeakMap();

const asText = (value) =>
  typeof value === "string" ? value : value == null ? "" : JSON.stringify(value);
const shown = (text) => (text.trim() ? text : element("span", { className: "missing" }, "empty"));

/** The query's image, which starts loading and decoding on the first call. */
export function imageOf(query) {
  if (query.item.image && !images.has(query)) {
    const image = element("img", { src: query.item.image, alt: "The image to label" });
    image.onload = () => image.classList.toggle("tiny", image.naturalHeight <= TINY_PIXELS);
    image.onerror = () => {
      image.alt = "The image could not be loaded. Reload the page, or skip it.";
      images.delete(query);
    };
    image.decode().catch(() => {});
    images.set(query, image);
  }
  return images.get(query);
}

export function drawItem(query, { isText, columns }) {
  const { data, synthetic, external_id: id } = query.item;
  const parts = query.item.image ? [imageOf(query)] : [];
  // A JavaScript object puts names like "2024" first, so the order comes from the data set.
  if (isText) parts.push(texts(columns, data));
  else if (columns.length) parts.push(cells(columns, data));
  // Folded away, because one of them may hold somebody's guess at the label.
  const others = Object.keys(data).filter((name) => !columns.includes(name));
  if (others.length) {
    const open = byId("item").querySelector("details")?.open ?? false;
    const summary = element("summary", {}, "Other columns");
    parts.push(element("details", { open }, summary, cells(others, data)));
  }

  resetZoom();
  byId("item").replaceChildren(...parts);
  byId("zoom").hidden = !query.item.image;
  // All blind items look alike, so that none gets more care than another.
  byId("reason").textContent = REASONS[query.reason] ?? "Blind check";
  byId("made-up").hidden = !synthetic;
  byId("item-id").textContent = asText(id) && `Item ${asText(id)}`;
}

/** A few words by which a person can tell which item is meant. */
export function nameItem({ item }) {
  const words = Object.values(item.data).map(asText).join(", ");
  if (asText(item.external_id)) return `item ${asText(item.external_id)}`;
  return words ? `“${words.slice(0, 40)}${words.length > 40 ? "…" : ""}”` : "an image";
}

/** An item in small, for lists. */
export function glimpse({ data, thumbnail }, { isText, columns }) {
  if (thumbnail) return element("img", { src: thumbnail, alt: "A labelled image" });
  const parts = columns.map((name) => (isText ? "" : `${name}:\u00a0`) + asText(data[name]));
  const text = parts.join(" · ");
  const cut = text.length > GLIMPSE ? `${text.slice(0, GLIMPSE)}…` : text;
  return element("p", { dir: "auto" }, shown(cut));
}

function texts(names, data) {
  const all = names.map((name) => asText(data[name]));
  const parts = names.flatMap((name, at) => [
    names.length > 1 ? element("p", { className: "column", dir: "auto" }, name) : "",
    element("p", { className: "text written", dir: "auto" }, shown(all[at])),
  ]);
  return element("div", { className: all.join("").length > LONG_TEXT ? "long" : "" }, ...parts);
}

function cells(names, data) {
  const className = names.length > WIDE_ROW ? "cells dense" : "cells";
  return element("dl", { className }, ...names.map((name) => cell(name, data[name])));
}

function cell(name, value) {
  const text = asText(value);
  return element(
    "div",
    { className: text.length > LONG_CELL ? "long" : "" },
    element("dt", {}, element("bdi", {}, name)),
    element("dd", {}, element("bdi", {}, shown(text))),
  );
}
