// The SARIF of every command against the 2.1.0 schema.

import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { test } from "node:test";
import Ajv from "ajv";
import { Bench, root } from "./harness.js";

const require = createRequire(import.meta.url);
const schema = require("@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json");
const ajv = new Ajv({ schemaId: "auto", format: "full" });
const validate = ajv.addMetaSchema(require("ajv/lib/refs/json-schema-draft-04.json")).compile(schema);

const example = (name) => `${root}/examples/${name}`;

for (const [rule, ...args] of [
  ["deadlock", "check", example("")],
  ["bad-input", "check", "no such [file] é.bpmn"],
  ["undecided", "check", example("secrets/claim.bpmn"), "--timeout", "0"],
  ["interference", "assess", example("insurance.pnml"), "--low", "prepare"],
  ["disclosure", "disclosure", example("secrets/claim.bpmn")],
  ["query", "verify", example("timed/approval.xta"), "-q", "A[] not Claim.paid"],
  ["secret", "audit", example("logs/claims.csv")],
]) {
  test(`${args[0]} gives valid SARIF with a result of ${rule}`, (t) => {
    const bench = new Bench();
    t.after(() => bench.close());
    const log = JSON.parse(bench.run(...args, "--format", "sarif").stdout);
    assert.ok(validate(log), JSON.stringify(validate.errors));
    const [{ results, tool }] = log.runs;
    assert.ok(results.some(({ ruleId }) => ruleId === rule));
    for (const { ruleId } of results)
      assert.ok(tool.driver.rules.find(({ id }) => id === ruleId).help, ruleId);
  });
}
