// What the browser tests share: the program, a folder with models, a server and Chromium.

import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import readline from "node:readline";
import { chromium } from "playwright-core";

export const root = path.join(import.meta.dirname, "../..");
const program = path.resolve(
  root,
  process.env.FLOWPROOF ?? path.join(process.env.CARGO_TARGET_DIR ?? "target", "debug/flowproof"),
);

export function launch() {
  const folders = process.env.PATH.split(path.delimiter);
  const found = folders.flatMap((folder) =>
    ["chromium", "chromium-browser", "google-chrome"].map((name) => path.join(folder, name)),
  );
  const executablePath = process.env.CHROMIUM ?? found.find(fs.existsSync);
  if (!executablePath) throw new Error("Chromium is not on PATH: install it, or name it in CHROMIUM");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"], timeout: 120_000 });
}

/** A temporary folder, and everything that one test starts in it. `close` ends all that. */
export class Bench {
  /** `examples` are copied from examples/. */
  constructor(browser, ...examples) {
    this.browser = browser;
    this.folder = fs.mkdtempSync(path.join(os.tmpdir(), "flowproof-"));
    this.cleanups = [() => fs.rmSync(this.folder, { recursive: true })];
    /** Uncaught errors and refused loads of all its pages. */
    this.errors = [];
    this.requests = [];
    for (const name of examples)
      fs.copyFileSync(path.join(root, "examples", name), this.path(path.basename(name)));
  }

  path(name) {
    return path.join(this.folder, name);
  }

  read(name) {
    return fs.readFileSync(this.path(name), "utf8");
  }

  /** Saves as editors do: another file takes the name. */
  write(name, text) {
    fs.writeFileSync(this.path("saving"), text);
    fs.renameSync(this.path("saving"), this.path(name));
  }

  run(...args) {
    return spawnSync(program, args, { cwd: this.folder, encoding: "utf8", maxBuffer: 1 << 28 });
  }

  /** Starts a server, and gives its address. */
  async listen(...args) {
    const server = spawn(program, ["serve", ...args], { cwd: this.folder });
    this.cleanups.push(() => server.kill());
    let complaint = "";
    server.stderr.on("data", (text) => (complaint += text));
    const ended = once(server, "close").then(() => Promise.reject(new Error(complaint)));
    const [address] = await Promise.race([once(readline.createInterface(server.stdout), "line"), ended]);
    return address;
  }

  async page() {
    const context = await this.browser.newContext({ viewport: { width: 1440, height: 800 } });
    this.cleanups.push(() => context.close());
    context.setDefaultTimeout(60_000);
    const page = await context.newPage();
    page.on("pageerror", (error) => this.errors.push(error.stack));
    page.on("console", (it) => it.text().includes("Content Security Policy") && this.errors.push(it.text()));
    page.on("request", (request) => this.requests.push(request.url()));
    return page;
  }

  async open(address) {
    const page = await this.page();
    await page.goto(address);
    return page;
  }

  async serve(...args) {
    return this.open(await this.listen(...args));
  }

  /** Opens the HTML report of a command. */
  report(...args) {
    this.run(...args, "--format", "html", "-o", "report.html");
    return this.open(`file://${this.path("report.html")}`);
  }

  async close() {
    for (const cleanup of this.cleanups.reverse()) await cleanup();
  }
}

/** Waits until an element that matches `selector` has `text`. */
export function sees(page, selector, text) {
  return page.locator(selector, { hasText: text }).first().waitFor({ state: "attached" });
}

export function press(page, name) {
  return page.getByRole("button", { name, exact: true }).click();
}

export function tab(page, name) {
  return page.getByRole("tab", { name }).click();
}

/** Clicks an element in the diagram. */
export function pick(page, id) {
  return page.locator(`.frame [data-element-id="${id}"]`).click();
}

/** The elements that have a token. */
export function tokens(page) {
  return page
    .locator("[data-mark]:has(.token)")
    .evaluateAll((all) => all.map((it) => it.dataset.mark).sort());
}
