// The page of `--format html`, whose data is embedded. `#N` in the address is the Nth model.

import { button, fill, h } from "#dom";
import { Findings } from "#findings";
import { Labels } from "#labels";
import { Model } from "#model";
import { overview } from "#overview";
import { Parties } from "#parties";
import { Queries } from "#queries";
import { Shell, failure } from "#shell";
import { count } from "#words";

/** @type {{version: string, models: Exhibit[]}} */
const { version, models: exhibits } = JSON.parse(document.getElementById("data")?.textContent ?? "");
const models = exhibits.map((data) => new Model(data));
const shell = new Shell(() => [
  h("span", { class: "faint" }, `version ${version}`),
  models.length > 1 && h("a", { href: "#", class: "live" }, `All ${models.length} models`),
  button("print", "Print", () => print(), { class: "live" }),
]);

async function route() {
  const model = models.length === 1 ? models[0] : models[Number(location.hash.slice(1)) - 1];
  if (!model) {
    document.title = `${count(models.length, "model")} · flowproof`;
    return document.body.replaceChildren(overview(models, version));
  }
  const { data } = (shell.model = model);
  shell.panels = [
    data.check ? new Findings(shell) : [],
    data.assess ? new Labels(shell) : [],
    data.disclosure ? new Parties(shell) : [],
    data.verify ? new Queries(shell) : [],
  ].flat();
  document.body.replaceChildren(shell.element);
  fill(shell.alerts, data.failure && failure(data.failure));
  shell.diagram.shown = 0;
  shell.diagram.camera.isMoved = false;
  await shell.diagram.load(data);
  shell.update();
}

addEventListener("hashchange", route);
void route();
