// Entries in the browser's storage, which all tabs share. Each has a key of its own, so one tab's
// write can never take away another's.

// Longer than any request, so a turn runs out only if its tab has crashed or is frozen.
const TURN_MS = 25_000;

function orElse(fallback, action) {
  try {
    return action();
  } catch {
    return fallback;
  }
}

export class Shelf {
  #prefix;
  #turn;
  #tab = Math.random();
  // Where storage is full or forbidden, entries stay here, and leaving the page asks first.
  #unstored = new Map();

  /** `onChange` is called when another tab has changed the entries. */
  constructor(name, onChange) {
    [this.#prefix, this.#turn] = [`${name}/`, `${name}:turn`];
    addEventListener("storage", ({ key }) => key?.startsWith(this.#prefix) && onChange());
    addEventListener("beforeunload", (event) => this.#unstored.size && event.preventDefault());
    addEventListener("pagehide", () => this.endTurn());
  }

  /** Oldest first. */
  get entries() {
    const keys = orElse([], () => Object.keys(localStorage));
    const stored = keys.filter((key) => key.startsWith(this.#prefix)).map(read);
    const all = [...stored.filter(Boolean), ...this.#unstored.values()];
    return all.sort((a, b) => a.order - b.order);
  }

  add(entry) {
    this.put({ ...entry, id: Math.random(), order: (this.entries.at(-1)?.order ?? 0) + 1 });
  }

  put(entry) {
    try {
      localStorage.setItem(this.#prefix + entry.id, JSON.stringify(entry));
      this.#unstored.delete(entry.id);
    } catch {
      this.remove(entry);
      this.#unstored.set(entry.id, entry);
    }
  }

  remove({ id }) {
    this.#unstored.delete(id);
    orElse(null, () => localStorage.removeItem(this.#prefix + id));
  }

  /** Begin or renew this tab's turn, unless another has it. Web Locks would need HTTPS. */
  takeTurn() {
    const turn = read(this.#turn);
    if (turn && turn.tab !== this.#tab && Math.abs(Date.now() - turn.at) < TURN_MS) return false;
    const mine = JSON.stringify({ tab: this.#tab, at: Date.now() });
    orElse(null, () => localStorage.setItem(this.#turn, mine));
    return true;
  }

  endTurn() {
    if (read(this.#turn)?.tab === this.#tab) localStorage.removeItem(this.#turn);
  }
}

const read = (key) => orElse(null, () => JSON.parse(localStorage.getItem(key)));
