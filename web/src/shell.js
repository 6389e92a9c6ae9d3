// The frame of the page for one model: a heading, the diagram, and a side bar with a tab for each panel.

import { Diagram } from "#diagram";
import { badge, button, fill, h, notice, undecided } from "#dom";
import { Model } from "#model";
import { fileName } from "#words";

export class Shell {
  /** @param {() => Child} actions What the heading has on its right. */
  constructor(actions) {
    this.actions = actions;
    this.model = new Model({ model: "" });
    /** @type {Panel[]} */
    this.panels = [];
    /** @type {string | undefined} */
    this.tab = undefined;
    /** @type {Context["simulate"]} */
    this.simulate = undefined;
    this.diagram = new Diagram((id) => this.pick(id));
    this.header = h("header", { tabindex: -1 });
    this.alerts = h("div", { class: "alerts", role: "status", tabindex: -1 });
    this.tabs = h("div", { class: "tabs", role: "tablist", keydown: (event) => this.switchByKey(event) });
    this.body = h("div", {
      class: "panel",
      role: "tabpanel",
      tabindex: -1,
      keydown: (event) => this.stepByKey(event),
    });
    const side = h("aside", {}, this.tabs, this.body);
    this.element = h(
      "div",
      { class: "shell" },
      this.header,
      this.alerts,
      h("main", {}, this.diagram.element, side),
    );
  }

  get panel() {
    return this.panels.find(({ id }) => id === this.tab) ?? this.panels.at(0);
  }

  /** @param {string} tab */
  open(tab) {
    this.tab = tab;
    this.body.scrollTop = 0;
    this.update();
  }

  update() {
    this.showHeading();
    this.body.setAttribute("aria-label", this.panel?.title ?? "");
    const content = this.panel?.render();
    this.diagram.mark(this.panel?.marks() ?? []);
    fill(this.body, content);
    for (const step of this.body.querySelectorAll(".steps [aria-current=true]")) {
      const list = step.closest(".steps");
      if (list && step instanceof HTMLElement) list.scrollTop = step.offsetTop - list.clientHeight / 2;
    }
  }

  /** Draws what is seen whichever panel is open. */
  showHeading() {
    const tabs = this.panels.map((panel) => {
      const isOpen = panel === this.panel;
      const attributes = { role: "tab", "aria-selected": isOpen, tabindex: isOpen ? 0 : -1 };
      return button(panel.id, panel.title, () => this.open(panel.id), attributes);
    });
    fill(this.tabs, tabs);
    const { data, report } = this.model;
    document.title = `${fileName(data.model)}${report ? `: ${report.verdict}` : ""} · flowproof`;
    fill(
      this.header,
      h("span", { class: "brand" }, "flowproof"),
      h("h1", { title: data.model }, fileName(data.model)),
      report && h("span", { id: "verdict" }, badge(report.verdict)),
      h("div", { class: "actions" }, this.actions()),
    );
  }

  /** @param {string[]} ids */
  reveal(ids) {
    void this.diagram.reveal(ids);
  }

  /** The open panel has the first say, and else the first that can use the element opens. @param {string} id */
  pick(id) {
    const panel = [this.panel, ...this.panels].find((it) => it?.pick?.(id));
    if (panel && panel !== this.panel) this.open(panel.id);
  }

  /** @param {KeyboardEvent} event */
  switchByKey(event) {
    const { panels, panel } = this;
    if (!panel || !direction(event)) return;
    const next = (panels.indexOf(panel) + direction(event) + panels.length) % panels.length;
    this.open(panels[next].id);
    /** @type {HTMLElement} */ (this.tabs.children[next]).focus();
  }

  /** @param {KeyboardEvent} event */
  stepByKey(event) {
    if (direction(event) && !(event.target instanceof HTMLInputElement)) this.panel?.step?.(direction(event));
  }
}

/** @param {KeyboardEvent} event */
function direction({ key, altKey }) {
  return altKey ? 0 : Number(key === "ArrowRight") - Number(key === "ArrowLeft");
}

/** Why a model could not be analysed. @param {NonNullable<Exhibit["failure"]>} report */
export function failure(report) {
  const { error } = report;
  if (!error) return undecided(report);
  const place = `${error.file}${error.line ? `, line ${error.line}` : ""}: `;
  return notice("error", h("strong", {}, place), error.message, error.help && ` (${error.help})`);
}
