// The classes to choose from: one key each or, when there are many, a list to filter.
// Their order never depends on the item, and without suggestions nothing is marked.

import { byId, element } from "./dom.js";

const LIKELIEST = 4;

const wordsOf = (text) =>
  text
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .toLowerCase()
    .split(/[\s_\-./]+/)
    .filter(Boolean);

export class Choices {
  filter = byId("filter");
  #all;
  #onChoose;
  #suggestions = [];
  #offered = [];
  #highlighted;

  constructor(names, onChoose) {
    this.#onChoose = onChoose;
    this.#all = [...byId("classes").children].map((button, at) => {
      button.onclick = () => onChoose(names[at]);
      return { name: names[at], words: wordsOf(names[at]), button };
    });
    this.filter?.addEventListener("input", () => this.#narrow());
  }

  offer(suggestions) {
    this.#suggestions = suggestions;
    if (this.filter) return this.clearFilter();
    for (const { name, button } of this.#all) {
      button.querySelector(".odds").replaceChildren(...this.#odds(name));
    }
    this.#highlight(this.#all.find(({ name }) => name === suggestions[0]?.label));
  }

  clearFilter() {
    this.filter.value = "";
    this.#narrow();
  }

  chooseByKey(key) {
    this.#all.find(({ button }) => button.dataset.key === key.toLowerCase())?.button.click();
  }

  chooseHighlighted() {
    this.#highlighted?.button.click();
  }

  move(step) {
    const from = this.#highlighted ? this.#offered.indexOf(this.#highlighted) : Math.min(-step, 0);
    this.#highlight(this.#offered.at((from + step) % this.#offered.length));
    this.#highlighted?.button.scrollIntoView({ block: "nearest" });
  }

  #narrow() {
    const typed = wordsOf(this.filter.value);
    for (const choice of this.#all) {
      choice.fit = typed.length ? fit(choice.words, typed) : 1;
      choice.button.hidden = !choice.fit;
      choice.button.style.order = -choice.fit;
    }
    const matches = this.#all.filter(({ fit }) => fit).sort((a, b) => b.fit - a.fit);
    const likeliest = this.#suggestions
      .slice(0, this.filter.value ? 0 : LIKELIEST)
      .flatMap(({ label }) => this.#all.filter(({ name }) => name === label))
      .map((listed) => this.#likely(listed));
    byId("likeliest").replaceChildren(...likeliest.map(({ button }) => button));
    this.#offered = [...likeliest, ...matches];
    byId("no-match").hidden = this.#offered.length > 0;
    this.#highlight(typed.length ? matches[0] : likeliest[0]);
  }

  #likely(listed) {
    const { name } = listed;
    const button = element(
      "button",
      { className: "choice", onclick: () => this.#onChoose(name) },
      element("span", { className: "words" }, listed.button.querySelector("bdi").cloneNode(true)),
      element("span", { className: "odds" }, ...this.#odds(name)),
    );
    return { name, button };
  }

  #odds(name) {
    const at = this.#suggestions.findIndex(({ label }) => label === name);
    const percent = Math.round(100 * this.#suggestions[at]?.probability);
    if (at === 0 && !this.filter) return [`${percent}%`, element("kbd", {}, "Enter")];
    return percent ? [`${percent}%`] : [];
  }

  #highlight(choice) {
    this.#highlighted?.button.classList.remove("highlighted");
    this.#highlighted = choice;
    choice?.button.classList.add("highlighted");
    byId("highlighted").textContent = choice ? `Enter chooses ${choice.name}` : "";
  }
}

/** How well a name fits what was typed: 0 not at all, up to 4 for the very name. */
function fit(words, typed) {
  const [name, text] = [words.join(" "), typed.join(" ")];
  if (name === text) return 4;
  if (name.startsWith(text)) return 3;
  if (typed.every((part) => words.some((word) => word.startsWith(part)))) return 2;
  return typed.every((part) => name.includes(part)) ? 1 : 0;
}
