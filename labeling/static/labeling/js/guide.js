// The guidelines beside the item, and each class's description and examples.

import { api } from "./api.js";
import { byId, element } from "./dom.js";
import { glimpse } from "./item.js";

export class Guide {
  #setup;
  #onClose;

  constructor(setup, onClose) {
    [this.#setup, this.#onClose] = [setup, onClose];
    byId("open-guide").onclick = byId("close-guide").onclick = () => this.toggle();
  }

  toggle() {
    const guide = byId("guide");
    if (!byId("guide-classes").children.length) {
      byId("guide-classes").append(...this.#setup.classes.map((each) => this.#entry(each)));
    }
    guide.hidden = !guide.hidden;
    byId("open-guide").ariaExpanded = !guide.hidden;
    byId("main").classList.toggle("guided", !guide.hidden);
    if (guide.hidden) this.#onClose();
    else guide.focus({ preventScroll: true });
  }

  #entry({ id, name, description }) {
    const examples = element("ul", { className: "examples", ariaLive: "polite" });
    const summary = element("summary", {}, element("bdi", {}, name));
    if (description) summary.append(element("small", { className: "written" }, description));
    const entry = element("details", {}, summary, examples);
    entry.ontoggle = async () => {
      if (entry.open) examples.replaceChildren(...(await this.#examples(id)));
    };
    return entry;
  }

  async #examples(id) {
    const note = (words) => [element("li", { className: "hint" }, words)];
    try {
      const items = await api(`datasets/${this.#setup.dataset}/classes/${id}/examples/`);
      if (!items.length) return note("No examples yet.");
      return items.map((item) => element("li", {}, glimpse(item, this.#setup)));
    } catch {
      return note("The examples could not be fetched. Open the class again to retry.");
    }
  }
}
