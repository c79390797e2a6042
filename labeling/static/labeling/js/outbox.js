// Answers, flags and the like on their way to the server: stored first, sent in order, and retried.
// An entry leaves only when the server has taken it, or stays as refused until it is dismissed.

import { api } from "./api.js";
import { Shelf } from "./shelf.js";

const RETRY_MS = 1_000;

export class Outbox {
  /** Why sending has stalled: "", "offline" or "signed-out". */
  trouble = "";
  #shelf;
  #onChange;
  #attempt = null;
  #retry;

  /** `onChange` gets the server's reply, if an entry was just saved. */
  constructor(name, onChange) {
    // The tab that made an entry sends it. This one steps in only if it is still there later.
    this.#shelf = new Shelf(name, () => this.#rest());
    this.#onChange = onChange;
  }

  get waiting() {
    return this.#shelf.entries.filter((entry) => !entry.refusal);
  }

  get refused() {
    return this.#shelf.entries.filter((entry) => entry.refusal);
  }

  /**
   * `entry` has the `path` to post its `body` to, and `what` to name it by. It may have a second
   * path to post to `next`, in which `ID` stands for the id in the first reply.
   */
  add(entry) {
    this.#shelf.add(entry);
    this.send();
  }

  /** Resolves once the present attempt at sending has ended, well or not. */
  drained() {
    return this.#attempt;
  }

  dismissRefused() {
    for (const entry of this.refused) this.#shelf.remove(entry);
    this.#onChange();
  }

  async send() {
    this.#onChange();
    if (this.#attempt) return;
    await (this.#attempt = this.#drain());
    this.#attempt = null;
    this.#shelf.endTurn();
    this.#rest();
  }

  #rest() {
    clearTimeout(this.#retry);
    if (this.waiting.length) this.#retry = setTimeout(() => this.send(), RETRY_MS);
    else this.trouble = "";
    this.#onChange();
  }

  // One tab at a time, or a second copy of an undo could arrive after the answer that follows it.
  async #drain() {
    for (let entry; (entry = this.waiting[0]) && this.#shelf.takeTurn(); ) {
      let reply;
      try {
        reply = await api(entry.path, entry.body);
        if (entry.next) reply = await api(entry.next.replace("ID", reply.id), {});
        this.#shelf.remove(entry);
      } catch (error) {
        if (error.kind !== "refused") {
          this.trouble = error.kind;
          return;
        }
        this.#shelf.put({ ...entry, refusal: error.message });
      }
      this.trouble = "";
      this.#onChange(reply);
    }
  }
}
