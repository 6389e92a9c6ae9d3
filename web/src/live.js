// The page of `flowproof serve`: it follows the files, and has each change of a label analysed.

import { ask, latest, messageOf } from "#api";
import { button, fill, h, notice } from "#dom";
import { Editor } from "#editor";
import { Findings } from "#findings";
import { Labels } from "#labels";
import { Model } from "#model";
import { Parties } from "#parties";
import { Queries } from "#queries";
import { Shell, failure } from "#shell";
import { Simulator } from "#simulator";
import { count, fileName } from "#words";

const POLL_MS = 400;
const HEAD_START_MS = 100;

const shell = new Shell(actions);
const editor = new Editor(shell, analyse);
const simulator = new Simulator(shell, editor);
/** The queries that the user has added. @type {string[]} */
let queries = [];
/** That of the files when they were last read, whether or not they were in order. */
let revision = "";
/** Why the files cannot be used. The last good model stays on the page meanwhile. @type {Child} */
let fault = null;
/** What the user is to be told once. */
let remark = "";

/** Counts the changes of the files and the labels. An answer to an earlier state is dropped. */
let generation = 0;

/** Asks for one part of the exhibit. @param {"assess" | "check" | "disclosure" | "verify"} part @param {string} tab */
function loader(part, tab) {
  return latest(async () => {
    const asked = generation;
    const answer = await ask(part, { edits: editor.edits, queries }).catch((error) => ({
      error: messageOf(error),
    }));
    if (asked !== generation) return;
    shell.model.errors[part] = answer.error;
    Object.assign(shell.model.data, { [part]: undefined }, answer);
    if (shell.panel?.id === tab) shell.update();
    else shell.showHeading();
  });
}

const load = {
  assess: loader("assess", "labels"),
  check: loader("check", "findings"),
  disclosure: loader("disclosure", "parties"),
  verify: loader("verify", "queries"),
};
/** The generation for which the disclosure has been asked. */
let disclosed = -1;

function disclose() {
  if (disclosed !== generation) void load.disclosure();
  disclosed = generation;
}

/** @param {string} query */
async function addQuery(query) {
  Object.assign(shell.model.data, await ask("verify", { queries: [...queries, query] }));
  queries = [...queries, query];
}

const ofProcess = [new Findings(shell), new Labels(shell, editor), new Parties(shell, disclose), simulator];
const ofAutomata = [new Queries(shell, addQuery), simulator];

/** The verdict of other labels must not stay on the page, so it goes until the new one has come. */
function analyse() {
  const { data, errors } = shell.model;
  data.check = data.disclosure = errors.check = errors.disclosure = undefined;
  generation++;
  if (shell.panel?.id !== "labels") shell.update();
  if (!data.policy) return void load.verify();
  // The assessment answers the click, so nothing else is computed or drawn until it has come.
  const headStart = new Promise((resolve) => setTimeout(resolve, HEAD_START_MS));
  void Promise.race([load.assess(), headStart]).then(() => {
    shell.showHeading();
    return load.check();
  });
}

const reload = latest(async () => {
  /** @type {Exhibit} */
  const data = await ask("model");
  revision = data.revision ?? "";
  fault = data.failure && failure(data.failure);
  if (data.failure) {
    Object.assign(shell.model.data, { model: data.model, failure: data.failure });
  } else {
    const old = shell.model;
    shell.model = new Model(data);
    generation++;
    const lost = editor.rebase(data).map((id) => old.mention(id));
    if (lost.length > 0)
      remark += ` The files have changed, so your unsaved label for ${lost.join(", ")} was dropped.`;
    shell.panels = data.policy ? ofProcess : ofAutomata;
    simulator.isStale = true;
    const isRedrawn = data.bpmn !== old.data.bpmn || data.svg !== old.data.svg || !data.svg;
    if (isRedrawn) await shell.diagram.load(data);
    analyse();
  }
  showAlerts();
  shell.update();
});

function showAlerts() {
  const dismiss = () => {
    remark = "";
    showAlerts();
  };
  fill(shell.alerts, fault, remark && notice("warning", remark, " ", button("dismiss", "Dismiss", dismiss)));
  shell.element.classList.toggle("stale", Boolean(fault));
}

async function save() {
  if (editor.size === 0) return;
  const edits = editor.history[editor.position];
  try {
    await ask("save", { edits: editor.edits, seen: shell.model.data.file?.digest });
    remark = "";
    // A label that was set during the request is still unsaved.
    editor.restart(
      new Map([...editor.history[editor.position]].filter(([id, label]) => edits.get(id) !== label)),
    );
  } catch (error) {
    remark = `${messageOf(error)}. Your labels are still here: look them over, and save again.`;
  }
  await reload();
}

function actions() {
  const { file } = shell.model.data;
  if (!file) return null;
  const state = editor.size > 0 ? `${count(editor.size, "unsaved label")} for ` : "";
  return [
    h("span", { class: "faint", id: "unsaved", title: file.name }, state + fileName(file.name)),
    button("undo", "Undo", () => editor.go(-1), { disabled: !editor.can(-1), title: "Ctrl+Z" }),
    button("redo", "Redo", () => editor.go(1), { disabled: !editor.can(1), title: "Ctrl+Shift+Z" }),
    button("save", "Save policy", save, { class: "primary", disabled: editor.size === 0, title: "Ctrl+S" }),
  ];
}

async function follow() {
  try {
    if ((await ask("revision")).revision !== revision) await reload();
  } catch (error) {
    [fault, revision] = [notice("error", messageOf(error)), ""];
    showAlerts();
  }
  setTimeout(follow, POLL_MS);
}

shell.simulate = (trace, position) => {
  void simulator.move({ trace, position });
  shell.open(simulator.id);
};
addEventListener("keydown", (event) => {
  const key = (event.ctrlKey || event.metaKey) && event.key.toLowerCase();
  if (key === "s") void save();
  else if (key === "z" && !(event.target instanceof HTMLInputElement)) editor.go(event.shiftKey ? 1 : -1);
  else return;
  event.preventDefault();
});
addEventListener("beforeunload", (event) => editor.size > 0 && event.preventDefault());
document.body.append(shell.element);
void follow();
