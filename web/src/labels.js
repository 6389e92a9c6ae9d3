// The answer of `assess`: each task with its label, or with the level that other labels force on it.

import { assumptions, button, fill, h, notice, tag, undecided, waiting } from "#dom";
import { details, findingMarks } from "#findings";
import { plan, planMarks } from "#plan";
import { count, large } from "#words";

/** @typedef {import("#editor").Editor} Editor */

/** A longer list is cut off on the page, where the filter finds the rest. A report lists all. */
const LISTED = 120;

/** @implements {Panel} */
export class Labels {
  id = "labels";
  title = "Labels";

  /** @param {Context} context @param {Editor} [editor] Without one, nothing can be changed. */
  constructor(context, editor) {
    this.context = context;
    this.editor = editor;
    /** @type {string | null} */
    this.selected = null;
    this.showsPlan = false;
    /** Rows are kept, since a click changes few of them. @type {Map<string, {key: string, row: HTMLElement}>} */
    this.rows = new Map();
    this.list = h("ul", { class: "tasks", tabindex: -1 });
    this.search = h("input", {
      type: "search",
      class: "live",
      placeholder: "Find a task",
      "aria-label": "Find a task",
      "data-key": "find",
    });
    this.search.addEventListener("input", () => this.showTasks());
  }

  /** Each task with its label, or with what follows for it. @returns {Mark[]} */
  standings() {
    const { policy, assess } = this.context.model.data;
    const bounds = Map.groupBy(assess?.forced ?? [], (it) => it.task);
    const levels = policy?.levels ?? [];
    return (policy?.tasks ?? []).map(({ id, label }) => {
      if (label !== null) return { id, tone: tone(levels, label), tag: label };
      const [least, most] = ["at-least", "at-most"].map(
        (bound) => bounds.get(id)?.find((it) => it.bound === bound)?.level,
      );
      const [from, to] = [least ?? levels[0], most ?? levels[levels.length - 1]];
      if (from === to) return { id, tone: tone(levels, from), tag: `must be ${from}`, hollow: true };
      return least || most ? { id, tone: "middle", tag: `${from} to ${to}`, hollow: true } : { id };
    });
  }

  /** @returns {Mark[]} */
  marks() {
    const { assess } = this.context.model.data;
    const selected = this.selected === null ? [] : [{ id: this.selected, selected: true }];
    if (this.showsPlan && assess?.cheapest) return [...planMarks(this.context.model), ...selected];
    const clashes = (assess?.findings ?? []).flatMap(findingMarks).map(({ id, tone }) => ({ id, tone }));
    return [...clashes, ...this.standings().filter((mark) => mark.tone), ...selected];
  }

  /** @param {string} id */
  pick(id) {
    if (!this.context.model.data.policy?.tasks.some((task) => task.id === id)) return false;
    this.selected = id;
    this.editor?.offer(id);
    this.context.update();
    return true;
  }

  render() {
    const { model } = this.context;
    const { assess } = model.data;
    if (!assess) return waiting(model.errors.assess);
    const toggle = () => {
      this.showsPlan = !this.showsPlan;
      this.context.update();
    };
    const showsPlan = this.showsPlan && assess.cheapest;
    if (!showsPlan) this.showTasks();
    return [
      h(
        "div",
        { class: "figures" },
        figure(
          "valid",
          assess.valid === null ? "?" : large(assess.valid),
          `valid assessment${assess.valid === "1" ? "" : "s"}`,
          assess.valid,
        ),
        figure(
          "cost",
          assess.cheapest?.cost.toLocaleString("en", { maximumFractionDigits: 6 }) ?? "–",
          "least cost in house",
        ),
        button("plan", "Cheapest plan", toggle, {
          "aria-pressed": this.showsPlan,
          disabled: !assess.cheapest,
          class: "live",
        }),
      ),
      undecided(assess),
      assess.impasse && notice("error", h("strong", {}, "No plan is possible. "), assess.impasse.message),
      this.clashes(assess),
      this.inspector(),
      showsPlan
        ? plan(model, this.editor)
        : [this.search, this.list, !this.editor && h("div", { class: "printed" }, plan(model))],
      assumptions(assess),
    ];
  }

  /** @param {AssessReport} assess */
  clashes({ findings, repair }) {
    const {
      context: { model },
      editor,
    } = this;
    const names = repair?.declassify.map((id) => model.mention(id)).join(", ");
    const apply = () => editor?.set(repair?.declassify ?? [], "declassify");
    return [
      findings.map((it) =>
        notice("error", h("strong", {}, "The labels clash. "), it.message, details(model, it)),
      ),
      repair &&
        notice(
          "plain",
          `Declassifying ${names} resolves this. `,
          editor && button("repair", "Declassify", apply),
        ),
    ];
  }

  /** The selected task: what it can be, and why it cannot be anything else. */
  inspector() {
    const {
      context: { model },
      editor,
      selected: id,
    } = this;
    const task = model.data.policy?.tasks.find((it) => it.id === id);
    if (!task)
      return (
        editor &&
        h("p", { class: "inspector faint" }, "Pick a task, in the diagram or below, to give it a level.")
      );
    const offer = editor?.offered?.task === task.id ? editor.offered : undefined;
    const { forced, impasse } = (offer ?? model.data).assess ?? {};
    /** @type {(label: string | null, text: string) => HTMLElement} */
    const choice = (label, text) =>
      button(`level ${label}`, text, () => editor?.set([task.id], label), {
        class: `choice ${label === null ? "" : tone(model.data.policy?.levels ?? [], label)}`,
        "aria-pressed": task.label === label,
      });
    // A declassifier can be all that keeps the other labels from clashing.
    const isNeeded = offer && offer.assess.findings.length > 0 && model.data.assess?.findings.length === 0;
    const lowest = model.data.policy?.levels[0] ?? "";
    const party = model.elements.get(task.id)?.party;
    return h(
      "section",
      { class: "inspector" },
      h("h2", {}, model.name(task.id)),
      h("p", { class: "faint" }, party && `${model.name(party)} · `, `costs ${task.cost} in house`),
      offer &&
        h(
          "div",
          { class: "choices", role: "group", "aria-label": "Level" },
          !isNeeded && offer.levels.map((level) => choice(level, level)),
          choice("declassify", "declassify"),
          !isNeeded && task.label !== null && choice(null, "no label"),
        ),
      isNeeded && h("p", {}, "It has to declassify: otherwise the other labels clash."),
      forced?.filter((it) => it.task === task.id).map((it) => reason(model, it)),
      offer &&
        impasse &&
        !offer.levels.includes(lowest) &&
        h(
          "p",
          {},
          `It cannot be ${lowest}, since `,
          impasse.task === task.id ? "it" : `${model.mention(impasse.task)} would then be ${lowest} too, and`,
          " has to stay in house. ",
          h("span", { class: "faint" }, impasse.message),
        ),
      editor && !offer && model.errors.choices && waiting(model.errors.choices),
    );
  }

  showTasks() {
    const { model } = this.context;
    const filter = this.search.value.trim().toLowerCase();
    const found = this.standings().filter(({ id }) => model.name(id).toLowerCase().includes(filter));
    const forced = Map.groupBy(this.editor ? [] : (model.data.assess?.forced ?? []), (it) => it.task);
    // That a task is free is only known once the valid assessments are, and there are some.
    const open = (model.data.assess?.valid ?? "0") === "0" ? "no label" : "free";
    const rows = found.slice(0, this.editor ? LISTED : undefined).map((mark) => {
      const key = JSON.stringify([mark, open, model.name(mark.id), mark.id === this.selected]);
      const known = this.rows.get(mark.id);
      if (known?.key === key) return known.row;
      const pick = () => {
        this.pick(mark.id);
        this.context.reveal([mark.id]);
      };
      const content = [
        h("span", { class: "grow" }, model.name(mark.id)),
        tag(mark) ?? h("span", { class: "faint" }, open),
      ];
      const row = h(
        "li",
        {},
        button(`task ${mark.id}`, content, pick, { "aria-current": mark.id === this.selected }),
        forced.get(mark.id)?.map((it) => h("div", { class: "printed faint" }, reason(model, it))),
      );
      this.rows.set(mark.id, { key, row });
      return row;
    });
    const more = found.length - rows.length;
    if (more > 0) rows.push(h("li", { class: "faint" }, `and ${count(more, "more task")}`));
    fill(this.list, rows);
  }
}

/** @param {string[]} levels @param {string} label @returns {Mark["tone"]} */
function tone(levels, label) {
  if (label === "declassify") return label;
  if (label === levels[0]) return "low";
  return label === levels.at(-1) ? "high" : "middle";
}

/** @param {string} id @param {string} value @param {string} caption @param {string | null} [exact] */
function figure(id, value, caption, exact) {
  return h("div", { title: exact }, h("output", { id }, value), h("span", { class: "faint" }, caption));
}

/** @param {Context["model"]} model @param {Forced} forced */
function reason(model, { bound, level, by, chain }) {
  const levels = model.data.policy?.levels ?? [];
  const isExtreme = level === (bound === "at-least" ? levels.at(-1) : levels[0]);
  const limit = isExtreme ? level : `${bound.replace("-", " ")} ${level}`;
  const why = bound === "at-least" ? `it reveals ${model.mention(by)}` : `${model.mention(by)} reveals it`;
  return h(
    "div",
    { class: "reason" },
    h("p", {}, `It must be ${limit}, since ${why}.`),
    h(
      "ul",
      { class: "faint" },
      model.sentences(chain).map((it) => h("li", {}, it)),
    ),
  );
}
