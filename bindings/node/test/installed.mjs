// Run in a folder that has only the installed tarball and examples/refund.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { Gate } from "curbi-gate";
import { compileDecisionPolicy } from "curbi-gate/adapter";

const gate = Gate.fromFile("refund/policy.json", { log: "verdicts.jsonl" });
const refund = {
  operation: "billing.refund",
  subject: "A-1",
  arguments: { cents: 2499 },
  now: new Date("2026-11-07T04:00:00Z"),
  ask: () => readFileSync("refund/sure.json"),
};
assert.equal((await gate.decide(refund)).next, "proceed");
assert.equal((await gate.decide(refund)).next, "ask_person");
assert.deepEqual(compileDecisionPolicy({ decisions: {} }), { decisions: {} });
console.log(`The installed package works on Node ${process.version}.`);
