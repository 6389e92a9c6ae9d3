// Running the model by hand. The server makes each move; the page keeps the run as the text of a trace.

import { ask, messageOf } from "#api";
import { button, h, notice, waiting } from "#dom";
import { facts, runMarks, spots, stepList, stepName, transport } from "#player";
import { fileName } from "#words";

const RANDOM_STEPS = 100;

/** @implements {Panel} */
export class Simulator {
  id = "simulator";
  title = "Simulator";

  /** @param {Context} context @param {import("#editor").Editor} editor */
  constructor(context, editor) {
    this.context = context;
    this.editor = editor;
    /** @type {Simulation | null} */
    this.run = null;
    this.refusal = "";
    this.isBusy = false;
    /** Whether the run has to be replayed before it is shown, as after a change of the model. */
    this.isStale = true;
    this.delay = h("input", {
      class: "grow",
      placeholder: "as soon as possible",
      id: "delay",
      "data-key": "delay",
    });
  }

  /** @param {object} move What the server's `Run` takes. It starts from the current state unless it says otherwise. */
  async move(move) {
    if (this.isBusy) return;
    [this.isBusy, this.isStale] = [true, false];
    try {
      const run = { trace: this.run?.trace, position: this.run?.state.position, ...move };
      const { state, steps } = (this.run = /** @type {Simulation} */ (
        await ask("simulate", { edits: this.editor.edits, run })
      ));
      this.refusal = "";
      this.context.reveal(spots(this.context, state, steps[state.position - 1]));
    } catch (error) {
      this.refusal = messageOf(error);
    }
    this.isBusy = false;
    this.context.update();
  }

  /** @param {number} choose */
  take(choose) {
    void this.move({ choose, delay: (this.run?.state.now != null && this.delay.value.trim()) || null });
  }

  /** @param {number} by */
  step(by) {
    void this.move({ position: Math.max(0, (this.run?.state.position ?? 0) + by) });
  }

  /** The element in the diagram that stands for `choice`. @param {RunState["choices"][number]} choice */
  target({ element }) {
    return element && this.context.model.original(element).id;
  }

  /** A click takes a step, unless that can be taken in several ways. @param {string} id */
  pick(id) {
    if (this.context.panel !== this) return false;
    const ways = (this.run?.state.choices ?? []).flatMap((choice, at) =>
      this.target(choice) === id ? at : [],
    );
    if (ways.length === 1) this.take(ways[0]);
    return true;
  }

  /** @returns {Mark[]} */
  marks() {
    if (!this.run) return [];
    const { state, steps } = this.run;
    const numbers = Map.groupBy(state.choices.keys(), (at) => this.target(state.choices[at]));
    const offered = [...numbers].flatMap(([id, all]) =>
      id ? /** @type {Mark} */ ({ id, tone: "offered", tag: all.map((at) => at + 1).join(", ") }) : [],
    );
    return [...runMarks(this.context, state, steps.slice(0, state.position), state.choices), ...offered];
  }

  render() {
    if (this.isStale) void this.move({});
    if (!this.run) return waiting(this.refusal);
    const {
      context,
      run: { state, steps, semantics, misfit },
    } = this;
    const go = (/** @type {number} */ position) => void this.move({ position });
    const restart = (/** @type {string} */ kind) =>
      this.move({ trace: null, position: null, semantics: kind });
    const choices = state.choices.map(({ label, element, when }, at) => {
      const content = [
        h("span", { class: "tag offered" }, at + 1),
        h("span", { class: "grow" }, stepName(context.model, label, element)),
        h("span", { class: "faint" }, when),
      ];
      return h(
        "li",
        {},
        button(`choice ${at}`, content, () => this.take(at)),
      );
    });
    const isTimed = state.now !== null;
    return h(
      "div",
      { class: "simulator" },
      h(
        "div",
        { class: "choices" },
        button("restart", "Restart", () => restart(semantics)),
        button("random", "Random step", () => this.move({ random: 1 })),
        button("run", "Random run", () => this.move({ random: RANDOM_STEPS })),
        semantics !== "automata" &&
          button("timed", "With time", () => restart(isTimed ? "untimed" : "timed"), {
            "aria-pressed": isTimed,
          }),
      ),
      (this.refusal || misfit) && notice("error", this.refusal || misfit),
      choices.length > 0 && [h("h2", {}, "What can come next"), h("ul", { class: "tasks" }, choices)],
      isTimed &&
        h(
          "p",
          { class: "line" },
          h("label", { for: "delay" }, "After"),
          this.delay,
          button("wait", "Only wait", () => this.move({ delay: this.delay.value })),
        ),
      h("h2", {}, "The run"),
      transport(state.position, steps.length, go, state),
      stepList(context, steps, state.position, go),
      facts(state),
      steps.length > 0 && button("download", "Download the trace", () => this.download()),
    );
  }

  download() {
    const href = URL.createObjectURL(new Blob([this.run?.trace ?? ""], { type: "application/json" }));
    h("a", { href, download: `${fileName(this.context.model.data.model)}.trace.json` }).click();
    URL.revokeObjectURL(href);
  }
}
