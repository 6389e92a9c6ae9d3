// The labels that the user has changed and not saved, with their history.

import { ask, latest, messageOf } from "#api";

/** @typedef {Map<string, string | null>} Edits */

export class Editor {
  /** @param {Context} context @param {() => void} changed Called when the labels are others. */
  constructor(context, changed) {
    this.context = context;
    this.changed = changed;
    /** @type {Edits[]} */
    this.history = [new Map()];
    this.position = 0;
    /** The label of each task under the policy on disk. @type {Edits | null} */
    this.saved = null;
    /** @type {string | null} */
    this.task = null;
    /** What `task` can be. @type {{task: string, levels: string[], assess: AssessReport} | null} */
    this.offered = null;
    this.askChoices = latest(async (isCurrent) => {
      const {
        task,
        context: { model },
      } = this;
      if (task === null) return;
      model.errors.choices = undefined;
      const answer = await ask("choices", { edits: this.edits, task }).catch((error) => {
        model.errors.choices = messageOf(error);
      });
      if (!isCurrent()) return;
      this.offered = answer ? { ...answer, task } : null;
      context.update();
    });
  }

  /** As the server takes them. */
  get edits() {
    return Object.fromEntries(this.history[this.position]);
  }

  get size() {
    return this.history[this.position].size;
  }

  /** @param {string} task */
  offer(task) {
    this.task = task;
    void this.askChoices();
  }

  /** @param {string[]} tasks @param {string | null} label */
  set(tasks, label) {
    const edits = new Map(this.history[this.position]);
    for (const task of tasks) {
      if (this.saved?.get(task) === label) edits.delete(task);
      else edits.set(task, label);
    }
    if (JSON.stringify([...edits]) === JSON.stringify([...this.history[this.position]])) return;
    this.history = [...this.history.slice(0, this.position + 1), edits];
    // What a task can be does not depend on its own label.
    this.go(1, tasks.length > 1 || tasks[0] !== this.task);
  }

  /** @param {number} by */
  can(by) {
    return this.position + by in this.history;
  }

  /** Undoes or redoes. @param {number} by */
  go(by, affectsChoices = true) {
    if (!this.can(by)) return;
    this.position += by;
    this.changed();
    if (affectsChoices) void this.askChoices();
  }

  /**
   * Takes the files as they are now. An edit is dropped if its task is gone, or if the policy on disk has changed
   * that task's label, which is never to be overwritten. Returns the tasks whose edit is lost.
   * @param {Exhibit} data
   */
  rebase({ policy, file }) {
    const before = this.saved;
    const saved = (this.saved = new Map(policy?.tasks.map(({ id, label }) => [id, label])));
    const pending = before ? [...this.history[this.position]] : Object.entries(file?.first_edits ?? {});
    const stays = (/** @type {[string, string | null]} */ [id, label]) =>
      saved.has(id) &&
      (!before || before.get(id) === saved.get(id)) &&
      (label === null || label === "declassify" || policy?.levels.includes(label));
    const isSame = before !== null && JSON.stringify([...before]) === JSON.stringify([...saved]);
    if (!isSame || !pending.every(stays)) this.restart(new Map(pending.filter(stays)));
    this.offered = null;
    if (this.task !== null && !saved.has(this.task)) this.task = null;
    void this.askChoices();
    return pending.filter((edit) => !stays(edit) && saved.get(edit[0]) !== edit[1]).map(([id]) => id);
  }

  /** @param {Edits} edits */
  restart(edits = new Map()) {
    this.history = edits.size > 0 ? [new Map(), edits] : [edits];
    this.position = this.history.length - 1;
  }
}
