// The diagram, with marks, tags and tokens on it. Both kinds of drawing name their shapes in `data-element-id`.

import { Camera } from "#camera";
import { button, fill, h, svg } from "#dom";
import { drawings } from "#drawings";
import { MAX_GROWTH, overlay } from "#overlay";
import { count } from "#words";

/** @typedef {{group: Element, outline: SVGGraphicsElement, isLine: boolean, box?: Box}} Figure */

export class Diagram {
  /** @param {(id: string) => void} pick */
  constructor(pick) {
    const label = "Diagram. The arrow keys pan, plus and minus zoom, and 0 shows all of it.";
    this.frame = h("div", { class: "frame", tabindex: 0, role: "group", "aria-label": label });
    this.tools = h("div", { class: "tools" });
    this.element = h("section", { class: "diagram" }, this.tools, this.frame);
    this.camera = new Camera(this.frame, (target) => {
      const group = target.closest("[data-element-id]");
      const id = group?.getAttribute("data-label-of") ?? group?.getAttribute("data-element-id");
      if (id) pick(id);
    });
    /** @type {Awaited<ReturnType<typeof drawings>>} */
    this.drawings = { all: [], unplaced: [], close() {} };
    this.shown = 0;
    /** Why there is no drawing. */
    this.undrawn = "";
    /** What a tag should not hide. The automatic layout leaves room for tags, and needs none. @type {Box[]} */
    this.obstacles = [];
    this.camera.zoomed = (scale) =>
      this.layer.style.setProperty("--growth", Math.min(Math.max(0.85 / scale, 1), MAX_GROWTH).toFixed(1));
    /** @type {Map<string, Figure[]>} */
    this.figures = new Map();
    this.layer = svg("g");
    /** What is on the diagram, so that an update touches only what has changed.
     * @type {Map<string, {key: string, nodes: Element[]}>} */
    this.painted = new Map();
    /** @type {Mark[]} */
    this.marks = [];
  }

  /** Shows `data`. The camera stays where the user has put it. @param {Exhibit} data */
  async load(data) {
    this.undrawn = data.undrawn ?? "";
    this.drawings.close();
    this.figures.clear();
    this.frame.replaceChildren();
    this.drawings = await drawings(data, this.frame);
    await this.open(this.shown);
  }

  /** A drawing that fails leaves the list, and the next takes its place. @param {number} wanted @returns {Promise<void>} */
  async open(wanted) {
    const { all } = this.drawings;
    if (all.length === 0) {
      fill(this.frame, h("p", { class: "faint empty" }, this.undrawn));
      return fill(this.tools);
    }
    const index = Math.min(wanted, all.length - 1);
    if (index !== this.shown) this.camera.isMoved = false;
    this.shown = index;
    this.paint([]);
    this.layer.remove();
    const root = await all[index].open().catch(() => null);
    if (!root) {
      all.splice(index, 1);
      return this.open(index);
    }
    root.setAttribute("tabindex", "-1");
    this.figures = new Map();
    for (const group of root.querySelectorAll(
      ".node[data-element-id], .arrow[data-element-id], .djs-element",
    )) {
      const id = group.getAttribute("data-element-id") ?? "";
      const outline = group.querySelector(".shape, .line, .djs-visual > :is(rect, circle, polygon, path)");
      if (outline instanceof SVGGraphicsElement) {
        const figure = { group, outline, isLine: group.matches(".arrow, .djs-connection") };
        outline.classList.add(figure.isLine ? "stroke" : "outline");
        for (const name of [id, all[index].refersTo?.(id) ?? []].flat()) {
          this.figures.set(name, [...(this.figures.get(name) ?? []), figure]);
        }
      } else if (id.endsWith("_label")) {
        group.setAttribute("data-label-of", id.slice(0, -"_label".length));
      }
    }
    const whole = root.getBBox();
    const first = root.querySelector(".node, .djs-shape circle");
    this.layer = root.appendChild(svg("g", { class: "marks" }));
    const visuals = /** @type {NodeListOf<SVGGraphicsElement>} */ (
      root.querySelectorAll(".djs-shape > .djs-visual")
    );
    // Pools, lanes and expanded subprocesses are mostly empty.
    this.obstacles = [...visuals].map((it) => this.measure(it)).filter((box) => box.width < 200);
    this.camera.aim(root, whole, first instanceof SVGGraphicsElement ? this.measure(first) : whole);
    this.paint(this.marks);
    this.showTools();
  }

  showTools() {
    const {
      camera,
      drawings: { all, unplaced },
    } = this;
    const names = unplaced.slice(0, 3).join(", ") + (unplaced.length > 3 ? ", …" : "");
    const whole = all.findIndex((drawing) => drawing.isComplete);
    const isPartial = unplaced.length > 0 && whole !== this.shown;
    const options = all.map(({ title }, at) => h("option", { selected: at === this.shown }, title));
    const change = (/** @type {{target: HTMLSelectElement}} */ event) =>
      this.open(event.target.selectedIndex);
    fill(
      this.tools,
      button("in", "+", () => camera.zoom(1.25), { "aria-label": "Zoom in" }),
      button("out", "−", () => camera.zoom(0.8), { "aria-label": "Zoom out" }),
      button("fit", "Fit", () => camera.fit()),
      all.length > 1 && h("select", { "aria-label": "Drawing", "data-key": "drawing", change }, options),
      isPartial &&
        h(
          "span",
          { id: "unplaced" },
          `Not drawn, for want of a position: ${count(unplaced.length, "step")} (${names}).`,
        ),
      isPartial && whole >= 0 && button("whole", "Show all", () => this.open(whole)),
    );
  }

  /** The box of `shape` in the coordinates of the drawing. @param {SVGGraphicsElement} shape */
  measure(shape) {
    const [own, root] = [shape.getScreenCTM(), this.layer.getScreenCTM()];
    const { e, f } = own && root ? root.inverse().multiply(own) : { e: 0, f: 0 };
    const { x, y, width, height } = shape.getBBox();
    return { x: x + e, y: y + f, width, height };
  }

  /** That of a line is a point along it, clear of a label in its middle. @param {Figure} figure */
  box(figure) {
    if (figure.box) return figure.box;
    const { outline, isLine } = figure;
    figure.box = this.measure(outline);
    if (isLine && outline instanceof SVGGeometryElement) {
      const [own, length] = [outline.getBBox(), outline.getTotalLength()];
      const point = outline.getPointAtLength(Math.max(length / 2, length - 26));
      figure.box = {
        x: figure.box.x + point.x - own.x,
        y: figure.box.y + point.y - own.y,
        width: 0,
        height: 0,
      };
    }
    return figure.box;
  }

  /** @param {string} id */
  shows(id) {
    return this.figures.has(id);
  }

  /** Replaces all marks. Those for one element are merged, and the later wins. @param {Mark[]} marks */
  mark(marks) {
    this.marks = marks;
    this.paint(marks);
  }

  /** @param {Mark[]} marks */
  paint(marks) {
    /** @type {Map<string, Mark>} */
    const wanted = new Map();
    for (const mark of marks) wanted.set(mark.id, { ...wanted.get(mark.id), ...mark });
    const changed = [...wanted.values()].filter((it) => this.painted.get(it.id)?.key !== JSON.stringify(it));
    // Everything is measured before anything is changed, so that the browser lays out once.
    for (const { id } of changed) this.figures.get(id)?.forEach((figure) => this.box(figure));
    for (const [id, { key, nodes }] of this.painted) {
      if (key === JSON.stringify(wanted.get(id))) continue;
      nodes.forEach((node) => node.remove());
      this.figures.get(id)?.forEach(({ group }) => group.removeAttribute("data-tone"));
      this.painted.delete(id);
    }
    for (const mark of changed) {
      const nodes = (this.figures.get(mark.id) ?? []).map((figure) => {
        if (mark.tone) figure.group.setAttribute("data-tone", mark.tone);
        return this.layer.appendChild(overlay(mark, this.box(figure), () => this.obstacles));
      });
      this.painted.set(mark.id, { key: JSON.stringify(mark), nodes });
    }
    this.frame.classList.toggle(
      "running",
      marks.some((mark) => mark.tokens),
    );
  }

  /** Pans to these elements, in another diagram of the file if this one has none of them. @param {string[]} ids */
  async reveal(ids) {
    if (!ids.some((id) => this.figures.has(id))) {
      const other = this.drawings.all.findIndex((drawing) => ids.some(drawing.shows));
      if (other >= 0 && other !== this.shown) await this.open(other);
    }
    this.camera.reveal(ids.flatMap((id) => this.figures.get(id) ?? []).map((figure) => this.box(figure)));
  }
}
