// Stepping through a run. The parts that show a state also serve the simulator.

import { button, h, notice } from "#dom";

const ENDINGS = {
  running: "",
  ended: "The case has ended.",
  stuck: "Nothing can happen any more.",
  excluded: "The run cannot go on within [repeats].",
};
/** Of a longer run only the steps around the current one are listed. */
const LISTED = 200;

export class Player {
  /**
   * It starts after the step `telling` or else at the end, which is what a witness is about.
   * @param {Context} context @param {Replay} replay @param {string | null} [telling]
   */
  constructor(context, replay, telling) {
    this.context = context;
    this.replay = replay;
    const after = telling ? replay.steps.findIndex((step) => step.element === telling) + 1 : 0;
    this.position = Math.min(after || Infinity, replay.states.length - 1);
  }

  get state() {
    return this.replay.states[this.position];
  }

  /** @param {number} position */
  go(position) {
    this.position = Math.max(0, Math.min(position, this.replay.states.length - 1));
    this.context.update();
    this.context.reveal(spots(this.context, this.state, this.replay.steps[this.position - 1]));
  }

  marks() {
    const { steps } = this.replay;
    return runMarks(
      this.context,
      this.state,
      steps.slice(0, this.position),
      steps.slice(this.position, this.position + 1),
    );
  }

  render() {
    const { steps, states, repeats_from: cycle, misfit, trace } = this.replay;
    const { simulate } = this.context;
    const skipped = states[0].position;
    const go = (/** @type {number} */ position) => this.go(position);
    return h(
      "div",
      { class: "player" },
      transport(this.position, states.length - 1, go, this.state, skipped),
      skipped > 0 && h("p", { class: "faint" }, `The first ${skipped} steps are left out.`),
      stepList(this.context, steps, this.position, go, skipped),
      cycle !== null && h("p", {}, `The steps from ${cycle + 1} on can repeat for ever.`),
      misfit && notice("warning", misfit),
      facts(this.state),
      simulate &&
        button("simulate", "Go on in the simulator", () => simulate(trace, this.state.position), {
          class: "live",
        }),
    );
  }
}

/** The id of where a fact is: an element of a process, or a location of an automaton. @param {Fact} fact */
function spot({ element, name, value }) {
  return element ?? `${name}.${value}`;
}

/** What to look at after `step`. @param {Context} context @param {RunState} state @param {Step} [step] */
export function spots({ model }, state, step) {
  const moved = state.locations.filter((it) => step?.label.includes(`${it.name}:`));
  return [step?.element ?? [], moved.map(spot), state.locations.map(spot)]
    .flat()
    .map((id) => model.original(id).id);
}

/**
 * @param {Context} context @param {RunState} state @param {Step[]} taken
 * @param {{element: string | null}[]} next Where a token waits whose own place is not drawn, as at the start.
 * @returns {Mark[]}
 */
export function runMarks({ model, diagram }, state, taken, next) {
  /** @type {Mark[]} */
  const marks = taken.flatMap(({ element }, at) =>
    element ? { id: model.original(element).id, tone: at === taken.length - 1 ? "current" : "taken" } : [],
  );
  /** @type {Map<string, string>} */
  const tokens = new Map();
  const all = state.locations.map((fact) => ({ ...model.original(spot(fact)), fact }));
  for (const [letter, own] of Map.groupBy(all, (it) => it.letter)) {
    const drawn = (/** @type {{element: string | null}[]} */ steps) =>
      steps
        .map((it) => model.original(it.element ?? ""))
        .filter((it) => it.letter === letter && diagram.shows(it.id));
    if (!own.some(({ id }) => diagram.shows(id))) {
      const [coming, last] = [drawn(next), drawn(taken).slice(-1)];
      for (const { id } of coming.length > 0 ? coming : last)
        tokens.set(id, letter ? (tokens.get(id) ?? "") + letter : "1");
    }
    for (const { id, fact } of own) {
      if (!fact.element) marks.push({ id, tone: "current" });
      tokens.set(id, letter ? (tokens.get(id) ?? "") + letter : fact.element ? fact.value : "1");
    }
  }
  return [...marks, ...[...tokens].map(([id, text]) => ({ id, tokens: text }))];
}

/** @param {number} position @param {number} last @param {(position: number) => void} go @param {RunState} state */
export function transport(position, last, go, state, skipped = 0) {
  /** @type {(name: string, sign: string, to: number) => HTMLElement} */
  const control = (name, sign, to) =>
    button(name, sign, () => to !== position && go(to), {
      "aria-label": name,
      title: name,
      "aria-disabled": to === position,
    });
  const time = state.now === null ? "" : `, time ${state.now}`;
  return h(
    "div",
    { class: "transport" },
    control("First step", "«", 0),
    control("Previous step", "‹", Math.max(position - 1, 0)),
    control("Next step", "›", Math.min(position + 1, last)),
    control("Last step", "»", last),
    h("output", {}, `Step ${position + skipped} of ${last + skipped}${time}`),
  );
}

/** @param {Context} context @param {Step[]} steps @param {number} position @param {(position: number) => void} go */
export function stepList({ model }, steps, position, go, skipped = 0) {
  const first = Math.max(0, Math.min(position - LISTED / 2, steps.length - LISTED));
  const items = steps.slice(first, first + LISTED).map(({ label, at, element }, index) => {
    const number = first + index + 1;
    const content = [
      h("span", { class: "number" }, number + skipped),
      h("span", { class: "grow" }, stepName(model, label, element)),
      at !== null && h("span", { class: "faint time" }, at),
    ];
    const attributes = {
      "aria-current": number === position,
      class: number > position && "ahead",
      tabindex: -1,
    };
    return h(
      "li",
      {},
      button(`step ${number}`, content, () => go(number), attributes),
    );
  });
  return items.length > 0 && h("ol", { class: "steps" }, items);
}

/**
 * A step of a drawn process, without the ids of flows and gateways that have no name.
 * @param {Context["model"]} model @param {string} label @param {string | null} element
 */
export function stepName(model, label, element) {
  const [step, ...rest] = label.split(" -> ");
  const name = element === step && !model.isStep(step) ? `(${model.elements.get(step)?.noun})` : step;
  const targets = rest.filter((it) => model.isStep(it) || !model.isStep(step));
  return [name, ...targets].join(" → ");
}

/** The values in a state. The tokens are on the diagram, and here for those who cannot see it. @param {RunState} state */
export function facts({ locations, variables, clocks, status }) {
  /** @type {(title: string, all: Fact[], sign: string) => Child} */
  const row = (title, all, sign) =>
    all.length > 0 && [
      h("dt", {}, title),
      h(
        "dd",
        {},
        all.map((it) => h("span", { class: "fact" }, it.name + sign + it.value)),
      ),
    ];
  const isNet = locations.some((it) => it.element);
  return [
    isNet && h("p", { class: "unseen" }, `Tokens on: ${locations.map((it) => it.name).join(", ")}`),
    h(
      "dl",
      {},
      !isNet && row("At", locations, "."),
      row("Values", variables, " = "),
      row("Clocks", clocks, " = "),
    ),
    ENDINGS[status] && h("p", { class: `ending ${status}` }, ENDINGS[status]),
  ];
}
