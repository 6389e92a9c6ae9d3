// The answer of `check`: a card for each finding and each deadline. The open one is on the diagram.

import { assumptions, badge, button, h, notice, undecided, waiting } from "#dom";
import { Player, spots } from "#player";
import { timeline } from "#timeline";
import { capital, count, duration, fileName } from "#words";

/** @typedef {{word: string, finding: Finding, replay?: Replay | null}} Card */

/** @implements {Panel} */
export class Findings {
  id = "findings";

  /** @param {Context} context */
  constructor(context) {
    this.context = context;
    /** @type {Card[]} */
    this.cards = [];
    /** The report that the cards are of. @type {CheckReport | undefined} */
    this.check = undefined;
    this.chosen = 0;
    /** @type {Player | null} */
    this.player = null;
  }

  get title() {
    const number = this.context.model.data.check?.findings.length;
    return number ? `Findings (${number})` : "Findings";
  }

  /** Makes the cards again if the report is another. */
  follow() {
    const { model } = this.context;
    const { check, replays } = model.data;
    if (check === this.check) return;
    this.check = check;
    const met = (check?.deadlines ?? []).flatMap((span, at) =>
      span.worst !== null && span.worst <= span.within
        ? { word: "met", finding: metDeadline(model, span), replay: replays?.deadlines[at] }
        : [],
    );
    this.cards = [
      ...(check?.findings ?? []).map((finding, at) => ({
        word: finding.severity,
        finding,
        replay: replays?.findings[at],
      })),
      ...(check?.accepted ?? []).map((finding, at) => ({
        word: "accepted",
        finding,
        replay: replays?.accepted[at],
      })),
      ...met,
    ];
    this.choose(this.chosen < this.cards.length ? this.chosen : 0);
  }

  /** @param {number} index */
  choose(index) {
    this.chosen = index;
    const { replay, finding } = this.cards[index] ?? {};
    this.player = replay?.steps.length ? new Player(this.context, replay, finding?.step) : null;
    if (finding)
      this.context.reveal([
        ...finding.elements,
        ...(this.player ? spots(this.context, this.player.state) : []),
      ]);
  }

  /** @param {number} by */
  step(by) {
    this.player?.go(this.player.position + by);
  }

  marks() {
    const card = this.cards[this.chosen];
    return [
      ...(this.player?.marks() ?? []),
      ...(card && card.word !== "met" ? findingMarks(card.finding) : []),
    ];
  }

  render() {
    this.follow();
    const {
      check,
      context: { model },
    } = this;
    if (!check) return waiting(model.errors.check);
    const errors = check.findings.filter((it) => it.severity === "error").length;
    const soundness = check.sound === null ? "" : `The process is ${check.sound ? "sound" : "not sound"}. `;
    const summary =
      errors > 0
        ? `${count(errors, "error")} to look at.`
        : check.verdict === "pass" && "All that was asked is proved.";
    return [
      check.verdict === "pass"
        ? notice("plain", badge("pass"), " ", soundness, summary)
        : h("p", { class: "faint" }, soundness, summary),
      undecided(check),
      this.cards.map((card, index) => this.card(card, index)),
      assumptions(check),
    ];
  }

  /** A closed card has its details too, for print. @param {Card} card @param {number} index */
  card({ word, finding }, index) {
    const { model } = this.context;
    const isOpen = index === this.chosen;
    const player = isOpen ? this.player : null;
    const toggle = () => {
      this.choose(isOpen ? -1 : index);
      this.context.update();
    };
    const title =
      capital(finding.rule.replaceAll("-", " ")) + (finding.channel ? `, by ${finding.channel}` : "");
    const head = [
      h(
        "span",
        { class: "line" },
        badge(word),
        h("strong", { class: "grow" }, title),
        source(finding, model),
      ),
      h("span", { class: "message" }, finding.message),
    ];
    const current = player?.replay.steps[player.position - 1]?.element;
    return h(
      "article",
      { class: `card ${word}${isOpen ? " open" : ""}` },
      button(`card ${index}`, head, toggle, { class: "head", "aria-expanded": isOpen }),
      h(
        "div",
        { class: "details" },
        details(model, finding),
        finding.timeline && timeline(model, /** @type {Span} */ (finding), current),
        h(
          "div",
          { class: (player || finding.timeline) && "printed" },
          !finding.timeline && path(model, "Run", finding.witness),
        ),
        player?.render(),
      ),
    );
  }
}

/** @param {Context["model"]} model @param {Span} span @returns {Finding} */
function metDeadline(model, span) {
  const [from, to] = [
    span.from ? model.mention(span.from) : "the start",
    span.to ? model.mention(span.to) : "the end",
  ];
  const message = `From ${from} to ${to} a case never takes longer than ${duration(span.within)}.`;
  return {
    ...span,
    rule: "deadline",
    severity: "note",
    message,
    file: "",
    line: null,
    witness: [],
    elements: [],
  };
}

/** @param {Finding} finding @param {Context["model"]} model */
function source({ file, line }, model) {
  return (
    line !== null &&
    h(
      "span",
      { class: "faint time" },
      `${file === model.data.model ? "" : `${fileName(file)}, `}line ${line}`,
    )
  );
}

/** @param {Context["model"]} model @param {string} title @param {(string | null)[]} [ids] `null` is the end of the case. */
function path(model, title, ids = []) {
  const names = ids
    .filter((id) => id === null || model.isStep(id))
    .map((id) => (id === null ? "the end of the case" : model.name(id)));
  return names.length > 0 && h("p", {}, h("strong", {}, `${title}: `), names.join(" → "));
}

/** What only the rule of `finding` has to say. @param {Context["model"]} model @param {Finding} finding */
export function details(model, finding) {
  const { cause, reason, chain = [], remedy, capacity, both_cases: cases, timeline: timed } = finding;
  const links = model.sentences(chain);
  const broken = remedy?.breaks_deadlines;
  const effect =
    broken === null
      ? " Whether that breaks a deadline is undecided."
      : broken?.length
        ? ` That breaks ${count(broken.length, "deadline")}.`
        : "";
  return [
    cause && h("p", {}, h("strong", {}, "Likely cause: "), cause),
    reason && h("p", {}, h("strong", {}, "Accepted because: "), reason),
    links.length > 1 &&
      h(
        "ol",
        {},
        links.map((it) => h("li", {}, it)),
      ),
    path(model, "Path", finding.path),
    path(model, "Seen", finding.seen),
    finding.contrast &&
      finding.contrast.length > 0 && [
        h(
          "details",
          { class: "live" },
          h("summary", {}, "A run that looks alike until then"),
          path(model, "Run", finding.contrast),
        ),
        h("div", { class: "printed" }, path(model, "A run that looks alike until then", finding.contrast)),
      ],
    cases &&
      h(
        "p",
        {},
        h("strong", {}, "Both cases: "),
        cases.map(([which, id]) => `${model.name(id)} (${which === "high" ? "other" : "own"})`).join(" → "),
      ),
    capacity != null && h("p", {}, `A capacity of ${capacity} closes this.`),
    remedy &&
      h(
        "p",
        {},
        `Holding back ${model.mention(remedy.hold)} until ${duration(remedy.not_before)} after ${model.mention(remedy.after)} closes this.${effect}`,
      ),
    timed &&
      h(
        "p",
        {},
        `Best case ${finding.best == null ? "never" : duration(finding.best)}, worst case ${duration(finding.worst ?? null)}.`,
      ),
  ];
}

/** The elements that `finding` is about, each with its part in it. @param {Finding} finding @returns {Mark[]} */
export function findingMarks({ rule, elements, chain = [], path: way = [], high, low, task, step, to }) {
  const involved = [...elements, ...way, ...chain.flatMap((link) => [link.high, link.place, link.low])];
  const [hidden, telling] = [high ?? task, low ?? step];
  const roles = hidden
    ? [
        [hidden, rule === "secret" ? "secret" : "revealed"],
        [telling, "gives it away"],
      ]
    : rule === "deadline"
      ? [[to, "too late"]]
      : [[elements[0], rule.replaceAll("-", " ")]];
  return [
    ...involved.map((id) => /** @type {Mark} */ ({ id, tone: "flaw" })),
    ...roles.flatMap(([id, text], at) =>
      id && text ? /** @type {Mark} */ ({ id, tone: "flaw", tag: text, hollow: at > 0 }) : [],
    ),
  ];
}
