// Keeps the overview current, and sends answers that the labelling screen left behind.

import { byId } from "./dom.js";
import { refresh } from "./live.js";
import { Outbox } from "./outbox.js";

const BUSY_MS = 1_000;
const IDLE_MS = 5_000;

const { url, outbox: outboxName } = byId("overview").dataset;

const outbox = new Outbox(outboxName, (reply) => {
  byId("unsaved").hidden = !outbox.trouble && !outbox.refused.length;
  if (reply && !outbox.waiting.length) refresh(url);
});
outbox.send();

function schedule() {
  setTimeout(
    async () => {
      if (!document.hidden) byId("stale").hidden = await refresh(url);
      schedule();
    },
    document.querySelector("[data-busy]") ? BUSY_MS : IDLE_MS,
  );
}
schedule();
