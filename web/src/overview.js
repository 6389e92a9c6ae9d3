// The first page of a report on several models.

import { badge, h } from "#dom";
import { count, large } from "#words";

const ORDER = ["error", "fail", "unknown", "pass"];

/** What there is to say of a model in a few lines. @param {import("#model").Model} model */
function lines({ data: { failure, check, assess, disclosure }, report }) {
  const learnt = disclosure?.rows.filter((row) => row.cells.some((cell) => cell.status === "learns"));
  const error = failure?.error;
  return [
    error && `${error.line ? `Line ${error.line}: ` : ""}${error.message}`,
    ...((check ?? assess)?.findings ?? []).map((finding) => [
      h("strong", {}, `${finding.rule}: `),
      finding.message,
    ]),
    assess?.impasse?.message,
    assess?.valid &&
      assess.cheapest &&
      `Valid assessments: ${large(assess.valid)}. The cheapest costs ${assess.cheapest.cost} and outsources ${count(assess.cheapest.outsourced.length, "task")}.`,
    learnt?.length && `Other parties can learn about ${learnt.map((row) => `“${row.name}”`).join(", ")}.`,
    ...(report?.undecided ?? []),
  ].filter(Boolean);
}

/** @param {import("#model").Model[]} models @param {string} version */
export function overview(models, version) {
  const byVerdict = Map.groupBy(models.entries(), ([, model]) => model.report?.verdict ?? "unknown");
  const groups = ORDER.flatMap((verdict) => {
    const group = byVerdict.get(/** @type {Verdict} */ (verdict));
    return group ? { verdict, group } : [];
  });
  const rows = groups.flatMap(({ verdict, group }) =>
    group.map(([index, model]) => {
      const { model: name, failure } = model.data;
      const notes = lines(model).map((line) => h("li", {}, line));
      return h(
        "tr",
        {},
        h("td", {}, badge(verdict)),
        h(
          "td",
          {},
          failure ? h("span", {}, name) : h("a", { href: `#${index + 1}` }, name),
          notes.length > 0 && h("ul", {}, notes),
        ),
      );
    }),
  );
  return h(
    "div",
    { class: "overview" },
    h("p", { class: "brand" }, `flowproof ${version}`),
    h("h1", {}, count(models.length, "model")),
    h(
      "div",
      { class: "figures" },
      groups.map(({ verdict, group }) => h("div", {}, h("output", {}, group.length), badge(verdict))),
    ),
    h(
      "table",
      {},
      h("tr", {}, h("th", { scope: "col" }, "Verdict"), h("th", { scope: "col" }, "Model")),
      rows,
    ),
  );
}
