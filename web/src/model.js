// An exhibit, with look-ups by id.

import { capital } from "#words";

export class Model {
  /** @param {Exhibit} data */
  constructor(data) {
    this.data = data;
    // Of two elements with one id the first counts.
    this.elements = new Map([...(data.names ?? [])].reverse().map((element) => [element.id, element]));
    /** Why a part could not be computed, by the name of the part. @type {Record<string, string | undefined>} */
    this.errors = {};
  }

  /** @param {string} id */
  name(id) {
    return this.elements.get(id)?.name || id;
  }

  /** For a sentence. @param {string} id */
  mention(id) {
    const element = this.elements.get(id);
    if (!element || element.kind === "task") return `“${this.name(id)}”`;
    return this.isStep(id) ? `${element.noun} “${this.name(id)}”` : `the ${element.noun}`;
  }

  /** Whether it only routes tokens. @param {string} id */
  isRouting(id) {
    const kind = this.elements.get(id)?.kind;
    return kind === "gateway" || kind === "flow";
  }

  /** Whether it is worth listing in a run: a drawn gateway or flow without a name is not. @param {string} id */
  isStep(id) {
    const element = this.elements.get(id);
    return Boolean(element?.name) || !this.isRouting(id) || !/gateway|flow/.test(element?.noun ?? "");
  }

  /** A chain of influence as sentences. Those through gateways are joined. @param {Link[]} chain */
  sentences(chain) {
    /** @type {Link[]} */
    const joined = [];
    for (const link of chain) {
      const last = joined.at(-1);
      if (last && this.isRouting(last.low)) {
        joined[joined.length - 1] = {
          ...(link.kind === "conflict" ? link : last),
          high: last.high,
          low: link.low,
        };
      } else {
        joined.push(link);
      }
    }
    return joined.map(({ kind, low, high, place }) => {
      const isTelling = this.isStep(place) && place !== low && place !== high;
      const verb = kind === "causal" ? "waits for" : "competes with";
      return `${capital(this.mention(low))} ${verb} ${this.mention(high)}${isTelling ? ` at ${this.mention(place)}` : ""}.`;
    });
  }

  /** The element behind an id in a run. In one of two cases the id ends in the letter of its case. @param {string} id */
  original(id) {
    const [, own, letter] = (!this.elements.has(id) && /^(.*)_([HL])$/s.exec(id)) || [];
    return own === undefined ? { id, letter: "" } : { id: own, letter };
  }

  /** The ids of what `party` and the parties inside it perform. @param {string} party */
  performedBy(party) {
    /** @type {(id: string | null | undefined) => boolean} */
    const isInside = (id) => id != null && (id === party || isInside(this.elements.get(id)?.party));
    const steps = [...this.elements.values()].filter((it) => it.kind !== "party" && it.party !== it.id);
    return steps.filter((element) => isInside(element.party)).map((element) => element.id);
  }

  /** The report whose verdict is that of the whole. */
  get report() {
    const { failure, check, verify, assess, disclosure, revision } = this.data;
    // Automata without a query have no verdict.
    const answers = verify?.queries.length || !revision ? verify : undefined;
    return failure ?? check ?? answers ?? (revision ? undefined : (assess ?? disclosure));
  }
}
