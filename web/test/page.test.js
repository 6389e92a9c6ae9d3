// The page and the reports, end to end in Chromium.

import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import { after, before, test } from "node:test";
import { Bench, launch, pick, press, sees, tab, tokens } from "./harness.js";

let browser;
before(async () => (browser = await launch()));
after(() => browser.close());

function scenario(name, examples, body) {
  test(name, async (t) => {
    const bench = new Bench(browser, ...examples);
    t.after(() => bench.close());
    await body(bench, t);
    assert.deepEqual(bench.errors, []);
  });
}

const POLICY = "insurance.flowproof.toml";

async function label(page, id, name, level) {
  await pick(page, id);
  await sees(page, ".inspector h2", name);
  await press(page, level);
  await sees(page, `[data-mark="${id}"]`, new RegExp(`^${level}$`));
}

scenario(
  "a label forces others, which say why and offer only what is possible",
  ["insurance.pnml"],
  async (bench) => {
    const page = await bench.serve("insurance.pnml");
    await label(page, "initiate", "Initiate fraud investigation", "high");
    await sees(page, '[data-mark="prepare"]', "must be high");
    await sees(page, "#valid", /^3$/);
    await sees(page, "#cost", /^2$/);

    await pick(page, "prepare");
    await sees(page, ".reason", "It must be high, since it reveals “Initiate fraud investigation”");
    await sees(page, ".inspector .choices", "declassify");
    assert.deepEqual(await page.locator(".choice").allTextContents(), ["high", "declassify"]);

    await press(page, "Cheapest plan");
    await sees(page, '[data-mark="collect"]', "outsource");
    await press(page, "Cheapest plan");
    await press(page, "Undo");
    await sees(page, "#valid", /^4$/);
    assert.equal(await page.locator(".marks .tag").count(), 0);
  },
);

scenario("labels that clash come with a repair", ["insurance.pnml", POLICY], async (bench) => {
  const page = await bench.serve("insurance.pnml", "--low", "prepare");
  await tab(page, "Labels");
  await sees(page, ".notice.error", "The labels clash");
  await sees(page, '[data-key="task collect"]', "no label");
  await press(page, "Declassify");
  await sees(page, "#verdict", "pass");
});

scenario("a task can be labelled with the keyboard alone", ["insurance.pnml"], async (bench) => {
  const page = await bench.serve("insurance.pnml");
  const tabTo = async (selector, key = "Tab") => {
    await page.locator(selector).waitFor();
    for (let left = 30; !(await page.locator(`${selector}:focus`).count()); left--) {
      assert.ok(left > 0, `${selector} cannot be reached`);
      await page.keyboard.press(key);
    }
  };
  await tabTo('[role="tab"][aria-selected="true"]');
  await page.keyboard.press("ArrowRight");
  await tabTo('[data-key="task initiate"]');
  await page.keyboard.press("Enter");
  await tabTo('[data-key="level high"]', "Shift+Tab");
  await page.keyboard.press("Enter");
  await sees(page, '[data-key="task prepare"]', "must be high");
  await page.keyboard.press("Control+s");
  await sees(page, "#unsaved", new RegExp(`^${POLICY}$`));
  assert.equal(bench.read(POLICY), '[tasks]\n"Initiate fraud investigation" = "high"\n');
});

scenario(
  "a witness is replayed with tokens, and goes on in the simulator",
  ["bpmn/order.bpmn"],
  async (bench) => {
    const page = await bench.serve("order.bpmn");
    await sees(page, ".card.open", "Deadlock");
    await sees(page, ".ending", "Nothing can happen any more");
    const stuck = await tokens(page);
    await press(page, "First step");
    await sees(page, ".transport", "Step 0 of");
    const first = await tokens(page);
    await press(page, "Next step");
    await page.keyboard.press("ArrowRight");
    await sees(page, ".transport", "Step 2 of");
    const parallel = await tokens(page);
    assert.deepEqual([first.length, parallel.length], [1, 2]);
    assert.notDeepEqual(parallel, stuck);

    await press(page, "Go on in the simulator");
    await sees(page, ".simulator .transport", "Step 2 of");
    assert.deepEqual(await tokens(page), parallel);
    await pick(page, "pack");
    await sees(page, '.steps [aria-current="true"]', "Pack goods");
  },
);

scenario(
  "a missed deadline has a timeline",
  ["order/order.bpmn", "order/order.flowproof.toml"],
  async (bench) => {
    const page = await bench.serve("order.bpmn");
    await sees(page, ".card.open .timeline tr", /Ship order\s*6d/);
    await sees(page, ".card.open .transport", "time 6d");
  },
);

scenario("a party shows what it can infer", ["secrets/claim.bpmn"], async (bench) => {
  const page = await bench.serve("claim.bpmn");
  await tab(page, "Parties");
  await page.locator('[data-key="party call_centre"]').click();
  await sees(page, '[data-mark="investigate"]', "can prove it");
  assert.ok(
    await page.locator(".bjs-powered-by").isVisible(),
    "the licence of bpmn-js demands its watermark",
  );
});

scenario(
  "the saved policy keeps its comments, and gives the page's verdict",
  ["insurance.pnml", POLICY],
  async (bench) => {
    const before =
      bench.read(POLICY).replace('"high"', '"declassify"  # for now') + '"Prepare payment" = "low"\n';
    bench.write(POLICY, before + '\n[costs]\n"Submit claim" = 5\n');
    const page = await bench.serve("insurance.pnml", "--high", "collect");
    await sees(page, "#verdict", "fail");
    assert.equal(bench.run("check", "insurance.pnml").status, 0);
    await press(page, "Save policy");
    await sees(page, "#unsaved", new RegExp(`^${POLICY}$`));
    assert.equal(bench.run("check", "insurance.pnml").status, 1);

    await label(page, "prepare", "Prepare payment", "high");
    await sees(page, "#verdict", "pass");
    await press(page, "Save policy");
    await sees(page, "#unsaved", new RegExp(`^${POLICY}$`));
    const tasks =
      before.replace('payment" = "low"', 'payment" = "high"') + '"Collect information" = "high"\n';
    assert.equal(bench.read(POLICY), tasks + '\n[costs]\n"Submit claim" = 5\n');
    assert.equal(bench.run("check", "insurance.pnml").status, 0);
  },
);

scenario("a change of the policy on disk is never overwritten", ["insurance.pnml"], async (bench) => {
  const page = await bench.serve("insurance.pnml");
  await label(page, "initiate", "Initiate fraud investigation", "high");
  await label(page, "submit", "Submit claim", "low");
  // The page does not learn of the change before it saves.
  const asked = page.waitForRequest("**/api/revision");
  await page.route("**/api/revision", () => {});
  await asked.then(() => page.waitForTimeout(1000));
  const theirs = '# theirs\n[tasks]\nsubmit = "declassify"\n';
  bench.write(POLICY, theirs);
  await press(page, "Save policy");
  await sees(page, ".alerts", /nothing was saved.*“Submit claim” was dropped/);
  assert.equal(bench.read(POLICY), theirs);
  await press(page, "Save policy");
  await sees(page, "#unsaved", new RegExp(`^${POLICY}$`));
  assert.equal(bench.read(POLICY), `${theirs}"Initiate fraud investigation" = "high"\n`);
});

scenario("the page follows the model on disk", ["bpmn/order.bpmn"], async (bench) => {
  const page = await bench.serve("order.bpmn");
  await sees(page, "#verdict", "fail");
  const text = bench.read("order.bpmn");
  bench.write("order.bpmn", text.slice(0, 900));
  await sees(page, ".alerts", "order.bpmn, line");
  await sees(page, "#verdict", "error");
  bench.write("order.bpmn", text.replace("Pack goods", "Wrap goods"));
  await sees(page, '.frame [data-element-id="pack"]', "Wrap goods");
  await sees(page, ".steps", "Wrap goods");
  assert.equal(await page.locator(".alerts").textContent(), "");
});

scenario(
  "automata take queries, and their runs are replayed",
  ["timed/approval.xta", "timed/approval.q"],
  async (bench) => {
    const page = await bench.serve("approval.xta");
    await sees(page, ".card", "holds");
    await page.getByLabel("Query").fill("E<> Claim.payed");
    await press(page, "Verify");
    await sees(page, ".notice.error", "payed");
    await page.getByLabel("Query").fill("A[] not Claim.paid");
    await press(page, "Verify");
    await sees(page, ".card.open", /violated.*A\[\] not Claim.paid/);
    assert.ok((await tokens(page)).includes("Claim.paid"));
  },
);

scenario("a diagram that the viewer cannot draw is laid out", ["bpmn/order.bpmn"], async (bench) => {
  bench.write(
    "order.bpmn",
    bench
      .read("order.bpmn")
      .replace(/(BPMNPlane[^>]*bpmnElement=")[^"]*/, "$1nothing")
      .replaceAll(/(BPMNShape[^>]*bpmnElement=")/g, "$1no"),
  );
  await sees(await bench.serve("order.bpmn"), '.node[data-element-id="pack"]', "Pack goods");
});

const MARKUP = `</script><!--<img src=x onerror="document.title='hit'"><b>&amp;`;

for (const model of ["insurance.pnml", "bpmn/insurance.bpmn"]) {
  scenario(`a name full of markup stays text in ${model}`, [model], async (bench) => {
    const file = model.split("/").pop();
    const escaped = MARKUP.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
    bench.write(file, bench.read(file).replace("Initiate fraud investigation", escaped));
    const live = await bench.serve(file);
    await label(live, "initiate", MARKUP, "high");
    await press(live, "Save policy");
    await sees(live, "#unsaved", new RegExp(`^${POLICY}$`));
    assert.deepEqual(JSON.parse(bench.run("assess", file, "--format", "json").stdout).high, [
      "initiate",
      "prepare",
    ]);
    const report = await bench.report("check", file, "--low", "prepare");
    await sees(report, ".card", MARKUP);
    for (const page of [live, report]) {
      await sees(page, '.frame [data-element-id="initiate"]', "<b>");
      assert.equal(await page.locator("img, b").count(), 0);
      assert.notEqual(await page.title(), "hit");
    }
  });
}

scenario("a page of another origin is refused, even with the token", ["insurance.pnml"], async (bench, t) => {
  const { origin, hash } = new URL(await bench.listen("insurance.pnml"));
  const other = http.createServer((_, response) => response.end("another site")).listen(0, "127.0.0.1");
  t.after(() => other.close().closeAllConnections());
  await once(other, "listening");
  const page = await bench.open(`http://127.0.0.1:${other.address().port}/`);
  const attempt = (mode) =>
    page.evaluate(
      ([url, mode, token]) => {
        const body = JSON.stringify({ edits: { submit: "high" } });
        const sent = fetch(url, { method: "POST", mode, body, headers: { "X-Flowproof-Token": token } });
        return sent.then(
          (response) => response.status,
          () => "refused",
        );
      },
      [`${origin}/api/save`, mode, hash.slice(1)],
    );
  assert.deepEqual([await attempt("cors"), await attempt("no-cors")], ["refused", "refused"]);
  assert.ok(!fs.existsSync(bench.path(POLICY)));
  await sees(await bench.open(origin), ".alerts", "open the whole address");
});

const FOLDER = [
  "secrets/claim.bpmn",
  "secrets/claim.flowproof.toml",
  "insurance.pnml",
  POLICY,
  "timed/gate.xml",
];

scenario("reports load nothing from the network, and print every finding", FOLDER, async (bench) => {
  bench.write("broken.pnml", "<pnml>");
  const folder = await bench.report("check", ".");
  await sees(folder, ".overview h1", "3 models");
  assert.deepEqual(await folder.locator("tr .badge").allTextContents(), ["✕error", "✕fail", "✓pass"]);
  await folder.getByRole("link", { name: "claim.bpmn" }).click();
  await sees(folder, '[data-mark="investigate"]', "secret");
  assert.notDeepEqual(await tokens(folder), []);
  await folder.emulateMedia({ media: "print" });
  assert.equal(await folder.locator(".details:visible").count(), await folder.locator(".card").count());

  await sees(await bench.report("assess", "insurance.pnml"), '[data-mark="prepare"]', "must be high");
  await sees(await bench.report("disclosure", "claim.bpmn"), ".matrix", "Investigate fraud");
  await sees(await bench.report("verify", "gate.xml"), ".card", "holds");
  assert.deepEqual(
    bench.requests.filter((url) => !url.startsWith("data:") && !url.endsWith("/report.html")),
    [],
  );
});

scenario("a step without a position is not left out in silence", ["secrets/claim.bpmn"], async (bench) => {
  const drawn = bench.read("claim.bpmn");
  const whole = await bench.serve("claim.bpmn");
  await sees(whole, ".tools", "Fit");
  assert.equal(await whole.locator("#unplaced").count(), 0);

  bench.write("partial.bpmn", drawn.replace(/.*bpmnElement="[^"]*investigate[^"]*".*\n/g, ""));
  const page = await bench.serve("partial.bpmn");
  await sees(page, "#unplaced", "1 step (Investigate fraud)");
  await press(page, "Show all");
  await sees(page, '.node[data-element-id="investigate"]', /Investigate/);
  assert.equal(await page.locator("#unplaced").count(), 0);
});
