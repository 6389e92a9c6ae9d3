// Times the page: `FLOWPROOF=target/release/flowproof node web/test/speed.js MODEL...`. It asserts nothing.

import path from "node:path";
import { Bench, launch, tab } from "./harness.js";

const CLICKS = 20;

/** In the page: the time from a click on a level until the page holds the new assessment, and until it is drawn. */
async function click(index) {
  const frame = () => new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)));
  const until = (condition) =>
    new Promise((resolve) => {
      const observer = new MutationObserver(() => condition() && resolve(observer.disconnect()));
      observer.observe(document.body, { subtree: true, childList: true });
      if (condition()) resolve(observer.disconnect());
    });
  const tasks = document.querySelectorAll(".tasks button");
  tasks[index % tasks.length].click();
  await until(() => document.querySelector(".choice") && document.querySelector("#verdict"));
  await new Promise((resolve) => setTimeout(resolve, 300));
  const choice = document.querySelector('.choice[aria-pressed="false"]');
  const start = performance.now();
  choice.click();
  await until(() => document.querySelector(`[data-key="${choice.dataset.key}"][aria-pressed="true"]`));
  const answered = performance.now() - start;
  await frame();
  const drawn = performance.now() - start;
  document.querySelector('[data-key="undo"]').click();
  await until(() => document.querySelector('[data-key="undo"]:disabled'));
  return { answered, drawn };
}

const browser = await launch();
for (const model of process.argv.slice(2)) {
  const bench = new Bench(browser);
  const address = await bench.listen(path.resolve(model));
  const page = await bench.page();
  await page.goto(address);
  const opened = await page.waitForFunction(() => document.querySelector("#verdict") && performance.now());
  await tab(page, "Labels");
  const times = [];
  for (let index = 0; index < CLICKS; index++) times.push(await page.evaluate(click, index * 7));
  const nodes = await page.locator(".node, .djs-shape").count();
  console.log(`${path.basename(model)}: ${nodes} nodes, open ${(await opened.jsonValue()).toFixed(0)} ms,`);
  for (const stage of ["answered", "drawn"]) {
    const sorted = times.map((time) => time[stage]).sort((a, b) => a - b);
    const [median, slow] = [0.5, 0.9].map((share) => sorted[Math.floor(share * CLICKS)].toFixed(0));
    console.log(`  click ${stage} after ${median} ms in the median, ${slow} ms at the 90th percentile`);
  }
  await bench.close();
}
await browser.close();
