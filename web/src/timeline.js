// The worst run of a deadline as bars on a time axis.

import { h } from "#dom";
import { duration } from "#words";

const MAX_ROWS = 80;

/** @param {Context["model"]} model @param {Span} span @param {string | null} [current] The step to point out. */
export function timeline(model, { timeline: all, within }, current) {
  const steps = all.filter((it) => it.end > it.start || it.rounds_left_out || !model.isRouting(it.step));
  const telling = steps.length > MAX_ROWS ? steps.filter((it) => it.critical || it.rounds_left_out) : steps;
  const entries = telling.slice(-MAX_ROWS);
  if (entries.length === 0) return null;
  const first = Math.min(0, ...entries.map((it) => it.start));
  const last = Math.max(within, ...entries.map((it) => it.end));
  const percent = (/** @type {number} */ length) => `${(100 * length) / (last - first || 1)}%`;
  const limit = () => h("span", { class: "limit", style: `left: ${percent(within - first)}` });
  const rows = entries.flatMap(({ step, start, end, critical, rounds_left_out: rounds }) => [
    h(
      "tr",
      { class: step === current && "current" },
      h("th", { scope: "row", title: model.name(step) }, model.name(step)),
      h(
        "td",
        { class: "track", title: `${duration(start)} to ${duration(end)}` },
        h("span", {
          class: critical ? "bar critical" : "bar",
          style: `left: ${percent(start - first)}; width: ${percent(end - start)}`,
        }),
        limit(),
      ),
      h("td", { class: "faint time" }, duration(end)),
    ),
    rounds && h("tr", {}, h("td", { class: "faint", colspan: 3 }, `… ${rounds} more rounds …`)),
  ]);
  const hidden = steps.length - entries.length;
  return h(
    "figure",
    { class: "timeline" },
    h("table", {}, rows),
    h(
      "figcaption",
      {},
      h("span", {}, h("span", { class: "bar critical" }), "the end waits for it"),
      entries.some((it) => !it.critical) && h("span", {}, h("span", { class: "bar" }), "has slack"),
      h("span", {}, h("span", { class: "limit" }), `deadline, ${duration(within)}`),
      hidden > 0 && h("span", {}, `${hidden} steps are left out`),
    ),
  );
}
