// The queries in hand: the one on screen, the next few, and those that can be undone.

import { api } from "./api.js";

// Few, because the ranking improves every few answers.
const PREFETCH = 3;
// A quick person gets one more for each answer in this time, so as not to wait for the network.
const PACE_MS = 2_000;
const MOST_FOR_PACE = 7;
// Skipped items come only when no other work is left, so there is no better ranking to wait for.
const SKIPPED_AT_ONCE = 100;
const MOST_AT_ONCE = 500;

export class Queue {
  queries = [];
  /** What was done, latest last: `{query, what, at}`. */
  history = [];
  #dataset;
  #outbox;
  // The server lists a query as unanswered until its answer has arrived there.
  #handled;
  #reopened = new Set();

  constructor(dataset, outbox) {
    this.#dataset = dataset;
    this.#outbox = outbox;
    const lastActions = new Map(outbox.waiting.map((entry) => [entry.query, entry.action]));
    this.#handled = new Set([...lastActions.keys()].filter((id) => lastActions.get(id) !== "undo"));
  }

  get current() {
    return this.queries[0];
  }

  /** Answer or skip the current query. */
  settle(action, body, what) {
    const query = this.queries.shift();
    this.#handled.add(query.id);
    this.history.push({ query, what, at: performance.now() });
    this.#send(query, action, body, what);
  }

  undo() {
    const { query, what } = this.history.pop();
    this.#handled.delete(query.id);
    this.queries.unshift(query);
    this.#send(query, "undo", {}, `Undoing ${what}`);
  }

  /** For an answer that was refused, or has a correction that an undo would leave standing. */
  forbidUndo(id) {
    this.history = this.history.filter(({ query }) => query.id !== id);
  }

  #send({ id }, action, body, what) {
    this.#outbox.add({ path: `queries/${id}/${action}/`, query: id, action, body, what });
  }

  /** Let queries whose answers were refused, to any tab, be asked again. Tell if there are any. */
  reopenRefused() {
    const fresh = this.#outbox.refused.filter(({ id }) => !this.#reopened.has(id));
    for (const { id, query: refused } of fresh) {
      this.#reopened.add(id);
      if (this.#outbox.waiting.some(({ query }) => query === refused)) continue;
      this.#handled.delete(refused);
      this.forbidUndo(refused);
    }
    return fresh.length > 0;
  }

  async topUp({ skipped = false } = {}) {
    const recent = this.history.slice(-MOST_FOR_PACE - 1, -1);
    const ahead = PREFETCH + recent.filter(({ at }) => performance.now() - at < PACE_MS).length;
    const wanted = Math.max(skipped ? SKIPPED_AT_ONCE : ahead, this.queries.length);
    const count = Math.min(wanted + this.#outbox.waiting.length, MOST_AT_ONCE);
    const leased = await api(`datasets/${this.#dataset}/queries/`, { count, skipped });
    const held = new Set(leased.map(({ id }) => id));
    // What a person has seen stays put. The rest goes once the server no longer wants it.
    this.queries = this.queries.filter((query) => query.seen || held.has(query.id));
    const known = new Set(this.queries.map(({ id }) => id));
    this.queries.push(...leased.filter(({ id }) => !known.has(id) && !this.#handled.has(id)));
  }
}
