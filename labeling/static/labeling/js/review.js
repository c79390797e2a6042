// The review page: one case at a time. The next shows at once, and decisions are saved in order.

import { api } from "./api.js";
import { byId, element, setText } from "./dom.js";

const MATCHES = 6;
const TROUBLE = {
  offline: "The server is not answering.",
  "signed-out": "Your sign-in has expired; reload the page.",
};

const { dataset, classes, start, total } = JSON.parse(byId("setup").textContent);
const cases = [...document.querySelectorAll(".case")];
const typed = byId("typed");
/** What was done with each case before the current one: `{what, later, decision}`. */
const steps = [];
let saving = Promise.resolve();
let unsaved = 0;

const call = (path, body) => api(`datasets/${dataset}/${path}`, body);
const plain = (text) => text.toLowerCase().replace(/[\s_-]+/g, " ");

function draw() {
  const atEnd = steps.length === cases.length;
  cases.forEach((each, at) => (each.hidden = at !== steps.length));
  byId("end").hidden = !atEnd;
  byId("other").hidden = byId("unclear").disabled = byId("later").disabled = atEnd;
  byId("back").disabled = !steps.length || Boolean(steps.at(-1).final);
  const left = total - steps.filter(({ later }) => !later).length;
  setText(byId("remaining"), left ? `${left.toLocaleString("en")} still to review.` : "All done.");
  const place = atEnd ? [] : [`${start + steps.length + 1} of ${total}`];
  const last = unsaved ? "Saving…" : steps.at(-1)?.what;
  setText(byId("progress"), [...place, ...(last ? [last] : [])].join(" · "));
}

function save(step, request) {
  unsaved += 1;
  saving = saving.then(request).then(
    () => (unsaved -= 1),
    (error) => {
      unsaved -= 1;
      step.later = true;
      const why = TROUBLE[error.kind] ?? error.message;
      const list = byId("trouble");
      list.append(element("li", {}, `Not saved: ${step.item}. ${why}`));
      list.hidden = false;
      step.what = "Not saved";
    },
  );
  saving.then(draw);
}

function advance(step, request) {
  const { item } = cases[steps.length].dataset;
  step.item = `${step.what} for case ${start + steps.length + 1}`;
  steps.push(step);
  if (request) save(step, () => request(`items/${item}/`));
  typed.value = "";
  narrow();
  document.activeElement.blur();
  draw();
}

function decide(label) {
  const step = { what: label === null ? "Can’t tell" : `“${label}”` };
  advance(step, async (item) => (step.decision = (await call(`${item}decide/`, { label })).id));
}

function dismiss() {
  advance({ what: "Flag dismissed", final: true }, (item) => call(`${item}dismiss/`, {}));
}

function back() {
  const step = steps.pop();
  step.item = `undoing ${step.item}`;
  save(step, () => step.decision && call(`decisions/${step.decision}/undo/`, {}));
  document.activeElement.blur();
  draw();
}

function narrow() {
  const text = plain(typed.value).trim();
  const rank = (name) => (plain(name) === text) + plain(name).startsWith(text);
  const fits = (name) => text && text.split(" ").every((part) => plain(name).includes(part));
  const best = classes.filter(fits).sort((a, b) => rank(b) - rank(a));
  const buttons = best.slice(0, MATCHES).map((name, at) => {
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
  await saving;
  const address = new URL(location);
  address.searchParams.set("passed", start + steps.filter(({ later }) => later).length);
  location.assign(address);
};
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());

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
draw();
