// The labelling screen: keys and clicks go to the queue, and the next item shows at once.

import { answerWith, api } from "./api.js";
import { Choices } from "./choices.js";
import { byId, setText } from "./dom.js";
import { Guide } from "./guide.js";
import { History } from "./history.js";
import { drawItem, imageOf, nameItem } from "./item.js";
import { listenForKeys } from "./keys.js";
import { Outbox } from "./outbox.js";
import { Queue } from "./queue.js";
import { offerRemarks } from "./remarks.js";
import { drawCounts, drawSaving } from "./status.js";
import { zoom } from "./zoom.js";

const EMPTY_POLL_MS = 2_000;
const BUSY_POLL_MS = 10_000;

const setup = JSON.parse(byId("setup").textContent);
const outbox = new Outbox(setup.outbox, onOutboxChange);
const queue = new Queue(setup.dataset, outbox);
const choices = new Choices(setup.classes, (name) =>
  settle("answer", answerWith(name, setup.classes), `“${name}”`),
);

let onScreen;
// The flag or proposal just made about the item on screen.
let remark = "";
let trouble = "";
// The data set as last fetched with an empty queue, which says why it is empty.
let exhausted = null;
let fetching = Promise.resolve();
let topUpQueued = false;

function settle(action, body, what) {
  if (!queue.current) return;
  remark = "";
  setup.hasSkipped ||= action === "skip";
  queue.settle(action, body, `${what} for ${nameItem(queue.current)}`);
  topUp();
}

function undo() {
  remark = "";
  queue.undo();
}

function onOutboxChange(reply) {
  if (reply) trouble = "";
  if (reply?.counts) drawCounts(reply.counts);
  const refused = queue.reopenRefused();
  if (refused) inTurn(checkDataset);
  if (refused || (reply && !queue.current)) topUp();
  draw();
}

/** Fetch one thing at a time, so that an older reply never overwrites a newer one. */
function inTurn(task) {
  fetching = fetching.then(async () => {
    try {
      await task();
      trouble = "";
    } catch (error) {
      trouble = error.kind ?? "offline";
      if (trouble === "refused") exhausted = { next_step: error.message };
    }
    draw();
  });
  return fetching;
}

function topUp(options) {
  if (topUpQueued && !options) return fetching;
  topUpQueued = true;
  return inTurn(async () => {
    topUpQueued = false;
    const allSaved = !outbox.waiting.length;
    try {
      await queue.topUp(options);
    } catch (error) {
      if (error.kind !== "refused") throw error;
    }
    queue.queries.forEach(imageOf);
    if (options?.skipped && !queue.current) setup.hasSkipped = false;
    exhausted = !setup.items || (allSaved && !queue.current) ? await checkDataset() : null;
  });
}

async function checkDataset() {
  const dataset = await api(`datasets/${setup.dataset}/`);
  drawCounts(dataset.counts);
  if (dataset.counts.human) setText(byId("next-step"), dataset.next_step);
  const names = setup.classes.toSorted((a, b) => a.id - b.id).map(({ name }) => name);
  // The page was drawn for the classes and columns of that moment.
  const firstItems = dataset.counts.items > 0 && !setup.items;
  const changed = firstItems || JSON.stringify(dataset.classes) !== JSON.stringify(names);
  if (changed && !outbox.waiting.length && !openDialog()) location.reload();
  return dataset;
}

function draw() {
  const query = queue.current;
  if (query) exhausted = null;
  drawSaving(outbox, outbox.trouble || trouble);
  for (const id of ["item-card", "choices"]) byId(id).hidden = !query;
  for (const id of ["skip", "unclear", "flag", "propose"]) byId(id).disabled = !query;
  byId("undo").disabled = !queue.history.length;
  setText(byId("last"), remark || (queue.history.at(-1)?.what ?? ""));
  byId("loading").hidden = Boolean(query || exhausted);
  byId("empty").hidden = !exhausted;
  byId("next-step").hidden = Boolean(exhausted);
  if (exhausted) drawEmpty(exhausted);
  if (query && query !== onScreen) {
    query.seen = true;
    drawItem(query, setup);
    choices.offer(query.suggestions);
    resumeTyping();
    byId("item").scrollTo(0, 0);
    scrollTo(0, 0);
  }
  onScreen = query;
}

const openDialog = () => document.querySelector("dialog[open]");

function resumeTyping() {
  // A phone's keyboard would cover the item.
  const typing = matchMedia("(pointer: coarse)").matches ? null : choices.filter;
  (typing ?? byId("item")).focus({ preventScroll: true });
}

function drawEmpty({ next_step, counts, budget, answers }) {
  const workLeft = counts?.open > 0 && setup.classes.length > 1 && !(budget && answers >= budget);
  const finished = counts?.items > 0 && !counts.open;
  setText(byId("empty-title"), finished ? "All done" : "Nothing to label right now");
  setText(byId("why-empty"), next_step);
  byId("who-has-them").hidden = !workLeft;
  byId("show-skipped").hidden = !(workLeft && setup.hasSkipped);
}

new Guide(setup, resumeTyping);
new History(setup, outbox, (id) => queue.forbidUndo(id));
offerRemarks(setup, queue, outbox, (what) => {
  remark = what;
  draw();
});
for (const dialog of document.querySelectorAll("dialog")) {
  dialog.querySelector("[data-close]").onclick = () => dialog.close();
  dialog.onclose = resumeTyping;
}
listenForKeys(choices);

byId("zoom").onclick = () => zoom();
byId("item").onclick = (event) => event.target.matches("img") && zoom(event);
byId("undo").onclick = undo;
byId("skip").onclick = () => settle("skip", {}, "Skip");
byId("unclear").onclick = () => settle("answer", { label: null }, "“Can’t tell”");
byId("show-skipped").onclick = () => topUp({ skipped: true });

// With an item on screen, leases are not renewed: a tab left open must not hold up an audit.
async function poll() {
  if (!document.hidden) await (queue.current ? inTurn(checkDataset) : topUp());
}
setInterval(() => (!queue.current || trouble) && !topUpQueued && poll(), EMPTY_POLL_MS);
setInterval(poll, BUSY_POLL_MS);

outbox.send();
topUp();
