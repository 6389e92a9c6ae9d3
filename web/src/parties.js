// The answer of `disclosure`: who can learn what. The chosen party's knowledge is on the diagram.

import { assumptions, button, h, notice, undecided, waiting } from "#dom";
import { capital } from "#words";

/** What a party learns of a row, in a few words. @param {Row} row @param {Cell} cell */
function word({ kind }, { status, learns }) {
  const [proves, rulesOut] = ["proves", "rules-out"].map((it) =>
    learns.some(({ conclusion }) => conclusion === it),
  );
  if (status !== "learns") return { own: "own", nothing: "–", unknown: "undecided" }[status];
  if (kind === "data") return "reads it";
  if (kind === "decision") return proves ? "can tell which" : "rules one out";
  if (proves && rulesOut) return "either way";
  return proves ? "can prove it" : "can rule it out";
}

/** @implements {Panel} */
export class Parties {
  id = "parties";
  title = "Parties";

  /** @param {Context} context @param {() => void} [request] Asks for the report, which is made on demand. */
  constructor(context, request) {
    this.context = context;
    this.request = request;
    /** @type {string | undefined} */
    this.picked = undefined;
  }

  /** Until the user picks one, the first that learns something. */
  get party() {
    const { parties = [], rows = [] } = this.context.model.data.disclosure ?? {};
    const learns = (/** @type {string} */ _, /** @type {number} */ at) =>
      rows.some((row) => row.cells[at].status === "learns");
    return parties.find((id) => id === this.picked) ?? parties.find(learns) ?? parties.at(0);
  }

  /** The rows of which `party` learns something, or may. @param {string | undefined} party */
  learnt(party) {
    return (this.context.model.data.disclosure?.rows ?? []).flatMap((row) =>
      row.cells
        .filter((cell) => cell.party === party && /learns|unknown/.test(cell.status))
        .map((cell) => ({ row, cell })),
    );
  }

  /** @param {string} id */
  pick(id) {
    const { model } = this.context;
    const element = model.elements.get(id);
    const party = element?.kind === "party" ? id : element?.party;
    if (!party || !model.data.disclosure?.parties.includes(party)) return false;
    this.picked = party;
    this.context.update();
    return true;
  }

  /** @returns {Mark[]} */
  marks() {
    const { party } = this;
    if (!party) return [];
    return [
      ...this.context.model.performedBy(party).map((id) => /** @type {Mark} */ ({ id, tone: "own" })),
      ...this.learnt(party).map(
        ({ row, cell }) => /** @type {Mark} */ ({ id: row.element, tone: "flaw", tag: word(row, cell) }),
      ),
    ];
  }

  render() {
    const { model } = this.context;
    const { disclosure } = model.data;
    if (!disclosure) {
      if (!model.errors.disclosure) this.request?.();
      return waiting(model.errors.disclosure);
    }
    if (disclosure.parties.length === 0) {
      return notice(
        "plain",
        "There are no parties. Draw lanes or pools, or name them in [performers] of the policy.",
      );
    }
    const { party } = this;
    const choice = (/** @type {string} */ id) =>
      button(
        `party ${id}`,
        [model.name(id), h("span", { class: "count" }, this.learnt(id).length)],
        () => this.pick(id),
        {
          "aria-pressed": id === party,
        },
      );
    return [
      undecided(disclosure),
      h(
        "div",
        { class: "choices live", role: "group", "aria-label": "Party" },
        disclosure.parties.map(choice),
      ),
      disclosure.parties.map((id) => h("section", { class: id !== party && "printed" }, this.knowledge(id))),
      disclosure.rows.length > 0 && [h("h2", {}, "All parties"), this.table(disclosure)],
      assumptions(disclosure),
    ];
  }

  /** @param {string} party */
  knowledge(party) {
    const { model } = this.context;
    const items = this.learnt(party).map(({ row, cell }) => {
      const head = h(
        "span",
        { class: "line" },
        h("strong", { class: "grow" }, row.name),
        h("span", { class: "tag flaw" }, word(row, cell)),
      );
      const ways = cell.learns.map((it) =>
        h("li", {}, `${capital(it.message)} `, h("span", { class: "faint" }, `(by ${it.channel})`)),
      );
      const reveal = () => this.context.reveal([row.element]);
      return h(
        "article",
        { class: "card open" },
        button(`row ${party} ${row.element}`, head, reveal, { class: "head" }),
        h("ul", { class: "details" }, ways),
      );
    });
    return [
      h("h2", {}, `What ${model.name(party)} can tell`),
      items.length > 0
        ? items
        : h("p", { class: "faint" }, "Nothing about the optional tasks, decisions or data of others."),
    ];
  }

  /** @param {DisclosureReport} disclosure */
  table({ parties, rows }) {
    const { model } = this.context;
    const cells = (/** @type {Row} */ row) =>
      row.cells.map((cell) => h("td", { class: cell.status }, word(row, cell)));
    return h(
      "div",
      { class: "matrix" },
      h(
        "table",
        {},
        h(
          "tr",
          {},
          h("td"),
          parties.map((id) => h("th", { scope: "col" }, model.name(id))),
        ),
        rows.map((row) => h("tr", {}, h("th", { scope: "row" }, row.name), cells(row))),
      ),
    );
  }
}
