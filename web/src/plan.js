// The cheapest plan: what is outsourced, and why the rest stays.

import { button, h } from "#dom";

/** @param {Context["model"]} model */
function split({ data: { policy, assess } }) {
  const outsourced = assess?.cheapest?.outsourced ?? [];
  const isOut = new Set(outsourced);
  return { outsourced, kept: (policy?.tasks ?? []).map((task) => task.id).filter((id) => !isOut.has(id)) };
}

/** @param {Context["model"]} model @returns {Mark[]} */
export function planMarks(model) {
  const { outsourced, kept } = split(model);
  return [
    ...outsourced.map((id) => /** @type {Mark} */ ({ id, tone: "low", tag: "outsource", hollow: true })),
    ...kept.map((id) => /** @type {Mark} */ ({ id, tone: "high", tag: "in house" })),
  ];
}

/** @param {Context["model"]} model @param {import("#editor").Editor} [editor] */
export function plan(model, editor) {
  const { policy, assess } = model.data;
  if (!policy || !assess?.cheapest) return null;
  const { outsourced, kept } = split(model);
  const reasons = new Map(assess.cheapest.kept?.map((it) => [it.task, it.message]));
  const unlabelled = new Set(policy.tasks.filter((task) => task.label === null).map((task) => task.id));
  const open = outsourced.filter((id) => unlabelled.has(id));
  // Under secrets a plan is not made by levels, so it cannot be turned into labels.
  const canApply = editor && !assess.cheapest.kept && open.length > 0;
  return h(
    "section",
    { class: "plan" },
    canApply &&
      button("apply", `Label the outsourced tasks “${policy.levels[0]}”`, () =>
        editor.set(open, policy.levels[0]),
      ),
    h("h2", {}, `Keep in house (${kept.length})`),
    h(
      "ul",
      {},
      kept.map((id) => h("li", {}, reasons.get(id) ?? model.name(id))),
    ),
    h("h2", {}, `Outsource (${outsourced.length})`),
    h(
      "ul",
      {},
      outsourced.map((id) => h("li", {}, model.name(id))),
    ),
  );
}
