// Panning and zooming, by pointer, wheel and keys.

const MARGIN = 36;
/** A drawing that would be smaller as a whole opens at its start, where its text can be read. */
const LEGIBLE = 0.45;
const READING = 0.85;
const LARGEST_FIT = 1.3;
const DRAG_PIXELS = 4;

export class Camera {
  /** @param {HTMLElement} frame @param {(target: Element) => void} click */
  constructor(frame, click) {
    this.frame = frame;
    /** @type {SVGSVGElement | null} */
    this.svg = null;
    this.whole = { x: 0, y: 0, width: 1, height: 1 };
    /** The point of the drawing in the middle of the frame. */
    this.centre = { x: 0, y: 0 };
    this.scale = 1;
    this.isMoved = false;
    /** @type {(scale: number) => void} */
    this.zoomed = () => {};
    this.listen(click);
    new ResizeObserver(() => (this.isMoved ? this.apply() : this.home())).observe(frame);
    addEventListener("beforeprint", () => this.show(this.whole));
    addEventListener("afterprint", () => this.apply());
  }

  /** @param {SVGSVGElement} svg @param {Box} whole @param {Box} start */
  aim(svg, whole, start) {
    this.svg = svg;
    this.start = start;
    const [x, y] = [whole.x - MARGIN, whole.y - MARGIN];
    this.whole = { x, y, width: whole.width + 2 * MARGIN, height: whole.height + 2 * MARGIN };
    if (this.isMoved) this.apply();
    else this.home();
  }

  get fitting() {
    const { clientWidth, clientHeight } = this.frame;
    return Math.min(clientWidth / this.whole.width, clientHeight / this.whole.height, LARGEST_FIT) || 1;
  }

  home() {
    this.fit();
    if (this.scale < LEGIBLE && this.start) {
      this.scale = READING;
      this.look({ x: this.start.x, y: this.start.y });
    }
    this.isMoved = false;
  }

  fit() {
    this.scale = this.fitting;
    this.move(middle(this.whole));
  }

  /** Brings `boxes` into view, or the first if they do not fit together. @param {Box[]} boxes */
  reveal(boxes) {
    if (boxes.length === 0) return;
    const { view } = this;
    const all = union(boxes);
    const box = all.width + 2 * MARGIN < view.width && all.height + 2 * MARGIN < view.height ? all : boxes[0];
    const inside = union([view, box]);
    if (this.scale >= LEGIBLE && inside.width <= view.width + 1 && inside.height <= view.height + 1) return;
    if (this.scale < LEGIBLE) this.scale = READING;
    this.look(middle(box));
  }

  /** Centres `point` as far as that shows nothing beyond the drawing. @param {{x: number, y: number}} point */
  look(point) {
    const { view, whole } = this;
    /** @type {(at: number, from: number, size: number, seen: number) => number} */
    const within = (at, from, size, seen) =>
      seen >= size ? from + size / 2 : Math.min(Math.max(at, from + seen / 2), from + size - seen / 2);
    this.move({
      x: within(point.x, whole.x, whole.width, view.width),
      y: within(point.y, whole.y, whole.height, view.height),
    });
  }

  /** Keeps the point that is (`dx`, `dy`) pixels from the middle in its place. @param {number} factor */
  zoom(factor, dx = 0, dy = 0) {
    const scale = Math.min(Math.max(this.scale * factor, this.fitting / 2), 4);
    const shift = 1 / this.scale - 1 / scale;
    this.scale = scale;
    this.move({ x: this.centre.x + dx * shift, y: this.centre.y + dy * shift });
  }

  /** @param {number} dx @param {number} dy */
  pan(dx, dy) {
    this.move({ x: this.centre.x + dx / this.scale, y: this.centre.y + dy / this.scale });
  }

  /** @param {{x: number, y: number}} centre */
  move(centre) {
    this.centre = centre;
    this.isMoved = true;
    this.apply();
  }

  get view() {
    const [width, height] = [this.frame.clientWidth / this.scale, this.frame.clientHeight / this.scale];
    return { x: this.centre.x - width / 2, y: this.centre.y - height / 2, width, height };
  }

  apply() {
    this.show(matchMedia("print").matches ? this.whole : this.view);
    this.zoomed(this.scale);
  }

  /** @param {Box} box */
  show({ x, y, width, height }) {
    this.svg?.setAttribute("viewBox", `${x} ${y} ${width} ${height}`);
  }

  /** @param {(target: Element) => void} click */
  listen(click) {
    const { frame } = this;
    /** @type {{x: number, y: number, target: Element | null} | null} */
    let press = null;
    frame.addEventListener("pointerdown", ({ button, clientX: x, clientY: y, target }) => {
      press = button === 0 && target instanceof Element && !target.closest("a") ? { x, y, target } : null;
    });
    frame.addEventListener("pointermove", ({ clientX: x, clientY: y, pointerId, buttons }) => {
      if (!press || !buttons || (press.target && Math.hypot(x - press.x, y - press.y) < DRAG_PIXELS)) return;
      frame.setPointerCapture(pointerId);
      this.pan(press.x - x, press.y - y);
      press = { x, y, target: null };
    });
    frame.addEventListener("pointerup", () => {
      if (press?.target) click(press.target);
      press = null;
    });
    frame.addEventListener("wheel", (event) => {
      event.preventDefault();
      if (!event.ctrlKey && !event.metaKey) return this.pan(event.deltaX, event.deltaY);
      const centre = middle(frame.getBoundingClientRect());
      const notch = Math.max(-30, Math.min(event.deltaY, 30));
      this.zoom(Math.exp(-notch / 120), event.clientX - centre.x, event.clientY - centre.y);
    });
    /** @type {Record<string, (() => void) | undefined>} */
    const keys = {
      ArrowLeft: () => this.pan(-80, 0),
      ArrowRight: () => this.pan(80, 0),
      ArrowUp: () => this.pan(0, -80),
      ArrowDown: () => this.pan(0, 80),
      "+": () => this.zoom(1.25),
      "=": () => this.zoom(1.25),
      "-": () => this.zoom(0.8),
      0: () => this.fit(),
    };
    frame.addEventListener("keydown", (event) => {
      const action = keys[event.key];
      if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      action();
    });
  }
}

/** @param {Box} box */
function middle({ x, y, width, height }) {
  return { x: x + width / 2, y: y + height / 2 };
}

/** @param {Box[]} boxes */
function union(boxes) {
  return boxes.reduce((a, b) => {
    const [x, y] = [Math.min(a.x, b.x), Math.min(a.y, b.y)];
    const [right, bottom] = [
      Math.max(a.x + a.width, b.x + b.width),
      Math.max(a.y + a.height, b.y + b.height),
    ];
    return { x, y, width: right - x, height: bottom - y };
  });
}
