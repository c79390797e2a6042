// Zooming the image in place, so that the classes' keys go on working.

import { byId } from "./dom.js";

const STEPS = [1, 2, 4, 8];

let fitted;
let step = 0;

/** Go one step in, toward the point clicked, and from the last step back out. */
export function zoom(click) {
  const frame = byId("item");
  const image = frame.querySelector("img");
  if (!image?.naturalWidth) return;
  const before = image.getBoundingClientRect();
  if (!step) fitted = before.width;
  const { left, top, width, height } = frame.getBoundingClientRect();
  const [x, y] = click ? [click.clientX, click.clientY] : [left + width / 2, top + height / 2];
  setStep((step + 1) % STEPS.length);
  const after = image.getBoundingClientRect();
  frame.scrollBy(
    after.left + ((x - before.left) / before.width) * after.width - x,
    after.top + ((y - before.top) / before.height) * after.height - y,
  );
}

export function resetZoom() {
  if (step) setStep(0);
}

function setStep(next) {
  step = next;
  byId("item").classList.toggle("zoomed", step > 0);
  byId("item").style.setProperty("--zoomed-width", `${fitted * STEPS[step]}px`);
}
