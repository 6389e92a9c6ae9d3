// The answer of `verify`: a card for each query. The run of the open one is on the diagram.

import { badge, button, h, notice, waiting } from "#dom";
import { Player } from "#player";
import { count } from "#words";

/** @implements {Panel} */
export class Queries {
  id = "queries";
  title = "Queries";

  /** @param {Context} context @param {(query: string) => Promise<void>} [ask] Adds a query to the report. */
  constructor(context, ask) {
    this.context = context;
    /** The report that `chosen` counts in. @type {VerifyReport | undefined} */
    this.verify = undefined;
    this.chosen = -1;
    /** @type {Player | null} */
    this.player = null;
    this.refusal = "";
    const input = h("input", {
      class: "grow code",
      placeholder: "A[] not deadlock",
      "aria-label": "Query",
      "data-key": "query",
      required: true,
    });
    /** @param {SubmitEvent} event */
    const submit = async (event) => {
      event.preventDefault();
      try {
        await ask?.(input.value);
        this.refusal = input.value = "";
        this.follow();
        this.choose((this.verify?.queries.length ?? 0) - 1);
      } catch (error) {
        this.refusal = /** @type {Error} */ (error).message;
      }
      context.update();
    };
    this.form =
      ask && h("form", { class: "line", submit }, input, h("button", { "data-key": "ask" }, "Verify"));
  }

  /** A new report opens at its first violation. */
  follow() {
    const { verify } = this.context.model.data;
    if (verify === this.verify) return;
    this.verify = verify;
    this.choose(verify?.queries.findIndex((it) => it.verdict === "violated") ?? -1);
  }

  /** @param {number} index */
  choose(index) {
    this.chosen = index;
    const run = this.context.model.data.runs?.[index];
    this.player = run ? new Player(this.context, run) : null;
  }

  /** @param {number} by */
  step(by) {
    this.player?.go(this.player.position + by);
  }

  marks() {
    return this.player?.marks() ?? [];
  }

  render() {
    this.follow();
    const { verify } = this;
    if (!verify) return [this.form, waiting(this.context.model.errors.verify)];
    const states = verify.discrete_states;
    return [
      this.form,
      this.refusal && notice("error", this.refusal),
      states != null && h("p", {}, `${count(states, "combination")} of locations and values can be reached.`),
      verify.count && notice("warning", `The states were not counted: ${verify.count.reason}`),
      verify.queries.map((answer, index) => this.card(answer, index)),
      verify.warnings.map((warning) => notice("warning", warning)),
    ];
  }

  /** @param {Answer} answer @param {number} index */
  card({ query, comment, verdict, reason, value, attained }, index) {
    const isOpen = index === this.chosen;
    const steps = this.context.model.data.runs?.[index]?.steps;
    const reached = [attained].flat();
    const values = [value]
      .flat()
      .map((it, at) => (it === null ? "unbounded" : `${it}${reached[at] ? "" : " (approached)"}`));
    const head = [
      h(
        "span",
        { class: "line" },
        badge(verdict),
        h("span", { class: "grow" }, comment),
        steps && h("span", { class: "faint time" }, count(steps.length, "step")),
      ),
      h("code", { class: "message" }, query),
      attained !== undefined && h("strong", { class: "message" }, `= ${values.join(", ")}`),
      reason && h("span", { class: "message faint" }, reason),
    ];
    const toggle = () => {
      this.choose(isOpen ? -1 : index);
      this.context.update();
    };
    const printed = steps?.map(({ label, at }) => h("li", {}, `At ${at}: ${label}`));
    return h(
      "article",
      { class: `card ${verdict}${isOpen ? " open" : ""}` },
      steps
        ? button(`card ${index}`, head, toggle, { class: "head", "aria-expanded": isOpen })
        : h("div", { class: "head" }, head),
      steps &&
        h(
          "div",
          { class: "details" },
          h("ol", { class: "printed" }, printed),
          isOpen && this.player?.render(),
        ),
    );
  }
}
