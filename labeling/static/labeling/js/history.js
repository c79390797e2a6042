// A person's earlier answers, each with a way to correct it.

import { answerWith, api } from "./api.js";
import { byId, element, setText } from "./dom.js";
import { glimpse, nameItem } from "./item.js";

const AT_ONCE = 20;

export class History {
  #setup;
  #outbox;
  #onCorrect;

  /** `onCorrect` gets the id of the query whose answer was corrected. */
  constructor(setup, outbox, onCorrect) {
    [this.#setup, this.#outbox, this.#onCorrect] = [setup, outbox, onCorrect];
    byId("open-history").onclick = () => this.#open();
  }

  async #open() {
    byId("history-list").replaceChildren();
    byId("history-dialog").showModal();
    say("Fetching…");
    await this.#outbox.drained();
    await this.#load(`?limit=${AT_ONCE}`);
  }

  async #load(query) {
    const [list, more] = [byId("history-list"), byId("history-more")];
    const first = !query.includes("cursor=");
    more.hidden = true;
    try {
      const { results, next } = await api(`datasets/${this.#setup.dataset}/history/${query}`);
      if (first) list.replaceChildren();
      const rows = results.map((entry) => this.#row(entry));
      list.append(...rows);
      if (!first) rows[0]?.querySelector("select").focus();
      more.hidden = !next;
      more.onclick = () => this.#load(new URL(next).search);
      say(list.children.length ? "" : "You have not answered anything here yet.");
    } catch {
      more.hidden = first;
      say("Your answers could not be fetched: the server is not answering, or you are signed out.");
    }
  }

  #row(entry) {
    const names = this.#setup.classes.map(({ name }) => name);
    if (entry.label !== null && !names.includes(entry.label)) names.push(entry.label);
    const options = [...names.map((name) => new Option(name, name)), new Option("Can’t tell", "")];
    const menu = element("select", { ariaLabel: `Your answer for ${nameItem(entry)}` }, ...options);
    let given = (menu.value = entry.label ?? "");
    const button = element("button", { disabled: true }, entry.corrected ? "Changed" : "Change");
    menu.onchange = () => {
      button.disabled = menu.value === given;
      setText(button, "Change");
    };
    const form = element("form", {}, glimpse(entry.item, this.#setup), menu, button);
    form.onsubmit = (event) => {
      event.preventDefault();
      given = menu.value;
      this.#onCorrect(entry.query);
      this.#outbox.add({
        path: `datasets/${this.#setup.dataset}/history/${entry.id}/correct/`,
        body: answerWith(given || null, this.#setup.classes),
        what: `The correction for ${nameItem(entry)}`,
      });
      menu.focus();
      button.disabled = true;
      setText(button, "Changed");
    };
    return element("li", {}, form);
  }
}

function say(words) {
  setText(byId("history-state"), words);
  byId("history-state").hidden = !words;
}
