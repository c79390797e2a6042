// Answers, flags and the like on their way to the server: stored first, sent in order, and retried.
// An entry leaves only when the server has taken it, or stays as refused until it is dismissed.

import { api } from "./api.js";

const RETRY_MS = 1_000;

export class Outbox {
  /** Why sending has stalled: "", "offline" or "signed-out". */
  trouble = "";
  #name;
  #onChange;
  #memory = null;
  #sending = false;
  #attempt;
  #retry;

  /** `onChange` gets the server's reply, if an entry was just saved. */
  constructor(name, onChange) {
    this.#name = name;
    this.#onChange = onChange;
    addEventListener("online", () => this.send());
    addEventListener("storage", (event) => event.key === name && this.send());
    addEventListener("beforeunload", (event) => {
      if (this.#memory?.length) event.preventDefault();
    });
  }

  get waiting() {
    return this.#read().filter((entry) => !entry.refusal);
  }

  get refused() {
    return this.#read().filter((entry) => entry.refusal);
  }

  /** `entry` has the `path` to post its `body` to, and `what` to name it by. */
  add(entry) {
    this.#write([...this.#read(), { ...entry, id: Math.random() }]);
    this.send();
  }

  /** Resolves once the present attempt at sending has ended, well or not. */
  drained() {
    return this.#attempt;
  }

  dismissRefused() {
    this.#write(this.waiting);
    this.#onChange();
  }

  async send() {
    this.#onChange();
    if (this.#sending) return;
    this.#sending = true;
    clearTimeout(this.#retry);
    // Tabs share the entries. Browsers offer the lock only on HTTPS and localhost.
    const drain = () => this.#drain();
    await (this.#attempt = navigator.locks?.request(this.#name, drain) ?? drain());
    this.#sending = false;
    if (this.waiting.length)
      this.#retry = setTimeout(() => this.send(), this.trouble ? RETRY_MS : 0);
    else this.trouble = "";
    this.#onChange();
  }

  async #drain() {
    for (let entry; (entry = this.waiting[0]);) {
      let reply, refusal;
      try {
        reply = await api(entry.path, entry.body);
      } catch (error) {
        if (error.kind !== "refused") {
          this.trouble = error.kind;
          return;
        }
        refusal = error.message;
      }
      this.trouble = "";
      const others = this.#read().filter(({ id }) => id !== entry.id);
      this.#write(reply ? others : [...others, { ...entry, refusal }]);
      this.#onChange(reply);
    }
  }

  #read() {
    try {
      return this.#memory ?? JSON.parse(localStorage.getItem(this.#name) ?? "[]");
    } catch {
      return [];
    }
  }

  // Where storage is full or forbidden, entries stay in memory and leaving the page asks first.
  #write(entries) {
    try {
      if (entries.length) localStorage.setItem(this.#name, JSON.stringify(entries));
      else localStorage.removeItem(this.#name);
      this.#memory = null;
    } catch {
      this.#memory = entries;
    }
  }
}
