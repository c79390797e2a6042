// Points on a canvas. A click picks the nearest, and a drag picks a rectangle.

const MARGIN = 8;
const REACH = 14;
const SMALLEST_DRAG = 8;
const PALE = 0.35;

export class PointMap {
  #canvas;
  #points;
  #area;
  #marked = null;
  #picture;

  constructor(canvas, { onPick, onArea }) {
    this.#canvas = canvas;
    new ResizeObserver(() => this.#paint()).observe(canvas);
    let start = null;
    const at = ({ offsetX, offsetY }) => [offsetX, offsetY];
    canvas.onpointerdown = (event) => {
      start = at(event);
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = (event) => start && this.#overlay([...start, ...at(event)]);
    canvas.onpointercancel = () => {
      start = null;
      this.#overlay();
    };
    canvas.onpointerup = (event) => {
      if (!start) return;
      const [[x0, y0], [x1, y1]] = [start, at(event)];
      canvas.onpointercancel();
      if (Math.min(Math.abs(x1 - x0), Math.abs(y1 - y0)) >= SMALLEST_DRAG) {
        const corner = (end) => this.#fromScreen(end(x0, x1), end(y0, y1));
        return onArea([...corner(Math.min), ...corner(Math.max)]);
      }
      const nearest = this.#nearest(x1, y1);
      if (nearest >= 0) onPick(this.#points.ids[nearest]);
    };
  }

  /** `points` are as the API sends them. `area` is the part to fill the canvas with. */
  show(points, area) {
    [this.#points, this.#area] = [points, area];
    this.#paint();
  }

  mark(id) {
    this.#marked = id;
    this.#overlay();
  }

  /** Functions from a point's position in the lists to its x and y on the screen. */
  #scales() {
    const [left, top, right, bottom] = this.#area;
    const along = (values, low, high, size) => (at) =>
      MARGIN + ((values[at] - low) / (high - low || 1)) * (size - 2 * MARGIN);
    const { clientWidth, clientHeight } = this.#canvas;
    const { x, y } = this.#points;
    return [along(x, left, right, clientWidth), along(y, top, bottom, clientHeight)];
  }

  #fromScreen(x, y) {
    const [left, top, right, bottom] = this.#area;
    const back = (value, low, high, size) => {
      const share = Math.min(Math.max((value - MARGIN) / (size - 2 * MARGIN), 0), 1);
      return Math.round(low + share * (high - low));
    };
    const { clientWidth, clientHeight } = this.#canvas;
    return [back(x, left, right, clientWidth), back(y, top, bottom, clientHeight)];
  }

  #nearest(x, y) {
    const [xOf, yOf] = this.#scales();
    const distances = this.#points.ids.map((_, at) => Math.hypot(xOf(at) - x, yOf(at) - y));
    const least = distances.reduce((a, b) => Math.min(a, b), REACH);
    return distances.indexOf(least);
  }

  #paint() {
    const canvas = this.#canvas;
    if (!this.#points || !canvas.clientWidth) return;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    this.#picture = new OffscreenCanvas(canvas.width, canvas.height);
    const pen = this.#picture.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    const { ids, labels, open, classes } = this.#points;
    const [xOf, yOf] = this.#scales();
    const radius = Math.min(Math.max(100 / Math.sqrt(ids.length), 1.1), 4);
    // Labels go on top of suggestions. Each colour is set once, since that is slow.
    for (const pale of [true, false]) {
      pen.globalAlpha = pale ? PALE : 1;
      const layer = [...ids.keys()].filter((at) => open[at] === pale);
      for (const [label, members] of Map.groupBy(layer, (at) => labels[at])) {
        pen.fillStyle = classes[label]?.colour ?? "grey";
        for (const at of members) {
          pen.beginPath();
          pen.arc(xOf(at), yOf(at), radius, 0, 2 * Math.PI);
          pen.fill();
        }
      }
    }
    this.#overlay();
  }

  #overlay(box) {
    if (!this.#picture) return;
    const pen = this.#canvas.getContext("2d");
    pen.reset();
    pen.drawImage(this.#picture, 0, 0);
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.strokeStyle = getComputedStyle(this.#canvas).color;
    pen.lineWidth = 1.5;
    const at = this.#points.ids.indexOf(this.#marked);
    if (at >= 0) pen.arc(...this.#scales().map((scale) => scale(at)), 7, 0, 2 * Math.PI);
    if (box) pen.rect(box[0], box[1], box[2] - box[0], box[3] - box[1]);
    pen.stroke();
  }
}
