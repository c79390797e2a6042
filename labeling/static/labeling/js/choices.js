// The classes to choose from: one key each or, when there are many, a list to filter.
// Their order never depends on the item, and without suggestions nothing is marked.

import { byId, element, setText } from "./dom.js";
import { matching, searchable, wordsOf } from "./matching.js";

const LIKELIEST = 4;
const MOST_MATCHES = 12;

export class Choices {
  filter = byId("filter");
  #all;
  #onChoose;
  #suggestions = [];
  #offered = [];
  #highlighted;

  constructor(classes, onChoose) {
    this.#onChoose = onChoose;
    this.#all = [...byId("classes").children].map((button, at) => {
      button.onclick = () => onChoose(classes[at].name);
      return { ...searchable(classes[at]), button };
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

  // The long list is never changed, only put away: laying it out again would delay the next item.
  #narrow() {
    const typed = wordsOf(this.filter.value);
    const best = typed.length ? matching(this.#all, this.filter.value) : this.#likeliest();
    const shortlist = best.slice(0, MOST_MATCHES).map((listed) => this.#shortlisted(listed));
    byId("likeliest").replaceChildren(...shortlist.map(({ button }) => button));
    byId("class-list").classList.toggle("away", typed.length > 0);
    this.#offered = typed.length ? shortlist : [...shortlist, ...this.#all];
    const more = best.length - shortlist.length;
    const unmatched = typed.length && !best.length ? "No class matches." : "";
    setText(byId("no-match"), more ? `${more} more match; keep typing.` : unmatched);
    this.#highlight(shortlist[0]);
  }

  #likeliest() {
    return this.#suggestions
      .slice(0, LIKELIEST)
      .flatMap(({ label }) => this.#all.filter(({ name }) => name === label));
  }

  #shortlisted({ name, description, button: listed }) {
    const words = [listed.querySelector("bdi").cloneNode(true)];
    if (description) words.push(element("small", { className: "clip", dir: "auto" }, description));
    const button = element(
      "button",
      { className: "choice", title: listed.title, onclick: () => this.#onChoose(name) },
      element("span", { className: "words" }, ...words),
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
