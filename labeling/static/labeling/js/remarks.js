// Flagging the item on screen, and proposing a class for it. Both are saved like answers.

import { byId } from "./dom.js";
import { nameItem } from "./item.js";

/** `onSent` gets a few words on what was done. */
export function offerRemarks({ dataset }, queue, outbox, onSent) {
  function offer(name, entryFor) {
    const dialog = byId(`${name}-dialog`);
    const form = dialog.querySelector("form");
    byId(name).onclick = () => {
      const query = queue.current;
      form.reset();
      form.onsubmit = () => {
        const entry = entryFor(query, Object.fromEntries(new FormData(form)));
        outbox.add(entry);
        onSent(entry.what);
      };
      dialog.showModal();
    };
  }

  offer("flag", (query, body) => ({
    path: `queries/${query.id}/flag/`,
    body,
    what: `Flag on ${nameItem(query)}`,
  }));
  offer("propose", (query, body) => ({
    path: `datasets/${dataset}/proposals/`,
    body: { ...body, query: query.id },
    what: `Proposal of “${body.name}”`,
  }));
}
