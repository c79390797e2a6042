// The review page: one case at a time. The next shows at once, and decisions are saved in order.

import { answerWith } from "./api.js";
import { byId, element, setText } from "./dom.js";
import { matching, searchable } from "./matching.js";
import { Outbox } from "./outbox.js";
import { drawSaving } from "./status.js";

const MATCHES = 6;

const setup = JSON.parse(byId("setup").textContent);
const { dataset, start } = setup;
const classes = setup.classes.map(searchable);
const outbox = new Outbox(setup.outbox, draw);
const listed = [...document.querySelectorAll(".case")];
// The server lists a case until its decision has arrived there.
const lastSent = new Map(outbox.waiting.map((entry) => [entry.item, entry]));
const settled = ({ dataset: { item } }) => lastSent.has(item) && !lastSent.get(item).next;
const cases = listed.filter((each) => !settled(each));
const total = setup.total - (listed.length - cases.length);
const typed = byId("typed");
/** What was done with each case before the current one: `{what, later, final, entry}`. */
const steps = [];

function draw() {
  const atEnd = steps.length === cases.length;
  for (const each of listed) each.hidden = each !== cases[steps.length];
  drawSaving(outbox, outbox.trouble);
  byId("end").hidden = !atEnd;
  byId("other").hidden = byId("unclear").disabled = byId("later").disabled = atEnd;
  byId("back").disabled = !steps.length || Boolean(steps.at(-1).final);
  const left = total - steps.filter(({ later }) => !later).length;
  setText(byId("remaining"), left ? `${left.toLocaleString("en")} still to review.` : "All done.");
  const place = !atEnd && `${start + steps.length + 1} of ${total}`;
  setText(byId("progress"), [place, steps.at(-1)?.what].filter(Boolean).join(" · "));
}

function advance(step, action, body) {
  const { item } = cases[steps.length].dataset;
  steps.push(step);
  if (action) {
    const what = `${step.what} for case ${start + steps.length}`;
    step.entry = { path: `datasets/${dataset}/items/${item}/${action}/`, item, body, what };
    outbox.add(step.entry);
  }
  typed.value = "";
  narrow();
  document.activeElement.blur();
  draw();
}

function decide(name) {
  const what = name === null ? "Can’t tell" : `“${name}”`;
  advance({ what }, "decide", answerWith(name, classes));
}

function dismiss() {
  advance({ what: "Flag dismissed", final: true }, "dismiss", {});
}

function back() {
  const { entry } = steps.pop();
  // The decision may still be waiting. Sending it again stores nothing new, and tells its id.
  const next = `datasets/${dataset}/decisions/ID/undo/`;
  if (entry) outbox.add({ ...entry, next, what: `Undoing ${entry.what}` });
  document.activeElement.blur();
  draw();
}

function narrow() {
  const text = typed.value.trim();
  const best = matching(classes, text);
  const buttons = best.slice(0, MATCHES).map(({ name }, at) => {
    const properties = { className: at ? "" : "primary", onclick: () => decide(name) };
    return element("button", properties, element("bdi", {}, name));
  });
  byId("matches").replaceChildren(...(text && !best.length ? ["No class matches."] : buttons));
}

byId("cases").addEventListener("click", ({ target }) => {
  const button = target.closest(".options button");
  if (button?.value) decide(button.value);
  else if (button) dismiss();
});
typed.oninput = narrow;
byId("back").onclick = back;
byId("unclear").onclick = () => decide(null);
byId("later").onclick = () => advance({ what: "Left for later", later: true });
byId("more").onclick = async () => {
  await outbox.drained();
  if (outbox.trouble) return;
  const address = new URL(location);
  address.searchParams.set("passed", start + steps.filter(({ later }) => later).length);
  location.assign(address);
};

addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.isComposing || event.metaKey || event.ctrlKey !== event.altKey) return;
  if (["Enter", " "].includes(key) && target.closest("a, button")) return;
  const keyed = [...document.querySelectorAll("[data-key]")];
  const button = typed.value
    ? key === "Enter" && byId("matches").querySelector("button")
    : keyed.find((each) => each.dataset.key === key && !each.closest("[hidden]"));
  if (button) {
    event.preventDefault();
    // A key held down must not decide cases that nobody has read.
    if (!event.repeat) button.click();
  } else if (/^\S$/u.test(key)) typed.focus();
});
outbox.send();
