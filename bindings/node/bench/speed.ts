// Times the package beside what Node needs merely to parse and hash the two bodies.
//
//     node bench/speed.ts DIR
//
// DIR has a folder for each workload, with policy.json, request.json and response.json. Each figure is
// the least of many short rounds, interleaved.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Body, Gate } from "curbi-gate";
import * as adapter from "curbi-gate/adapter";

const [questionId, operation] = ["refund_eligible", "billing.refund"];
const now = new Date("2027-01-02T00:00:00Z");
const [TASKS, VERDICTS_EACH] = [100, 20];

function leastMicros(jobs: Record<string, () => void>): Map<string, number> {
  const least = new Map<string, number>();
  for (let round = 0; round < 400; round++) {
    for (const [name, job] of Object.entries(jobs)) {
      const started = performance.now();
      for (let call = 0; call < 5; call++) job();
      least.set(name, Math.min(least.get(name) ?? Infinity, (performance.now() - started) * 200));
    }
  }
  return least;
}

/** Verdicts a second, and the microseconds of processor time in each. */
async function timeLogged(policy: object, job: (gate: Gate, order: number) => Promise<void>) {
  const folder = mkdtempSync(join(tmpdir(), "curbi-bench-"));
  const gate = new Gate(policy, { log: join(folder, "verdicts.jsonl") });
  const task = async (_: unknown, number: number) => {
    for (let n = 0; n < VERDICTS_EACH; n++) await job(gate, number * VERDICTS_EACH + n);
  };
  const [started, before] = [performance.now(), process.cpuUsage()];
  await Promise.all(Array.from({ length: TASKS }, task));
  const seconds = (performance.now() - started) / 1000;
  const [{ user, system }, count] = [process.cpuUsage(before), TASKS * VERDICTS_EACH];
  rmSync(folder, { recursive: true });
  return { rate: count / seconds, used: (user + system) / count };
}

async function time(folder: string): Promise<string> {
  const read = (name: string) => readFileSync(join(folder, `${name}.json`));
  const [requestBytes, responseBytes] = [read("request"), read("response")];
  const texts = [String(requestBytes), String(responseBytes)] as const;
  const [given, { questions }] = [JSON.parse(String(read("policy"))), JSON.parse(texts[0])];
  const isListed = Array.isArray(questions);
  const { name: _, ...question } = isListed
    ? questions.find(({ name }) => name === questionId)
    : questions[questionId];
  given.questions = { [questionId]: question };
  given.gate = { [operation]: { requires: [questionId], subject_at: "unchecked" } };
  const { provider } = given.decisions[questionId].pin[0];
  const [gate, policy] = [new Gate(given), adapter.compileDecisionPolicy(given)];
  const normalize = isListed ? adapter.normalizeDecisions : adapter.normalizeSystemone;
  const answered = (
    subject: number,
    request: Body = requestBytes,
    response: Body = responseBytes,
  ) => {
    return {
      operation,
      subject,
      now,
      exchanges: [{ provider, request, response, receivedAt: now }],
    };
  };

  const least = leastMicros({
    "parse and hash": () => {
      for (const body of [requestBytes, responseBytes]) {
        JSON.parse(body.toString());
        createHash("sha256").update(body).digest();
      }
    },
    gate: () => assert.ok(gate.authorize(answered(1)).permitted),
    "gate on strings": () => assert.ok(gate.authorize(answered(1, ...texts)).permitted),
    adapter: () => {
      const records = normalize({ provider, requestBytes, responseBytes });
      const result = adapter.route(policy, questionId, records, now.getTime());
      adapter.decisionReceipt({ policy, questionId, records, result });
      assert.equal(adapter.checkAction(policy, questionId, result, operation).length, 0);
    },
  });
  let best = { rate: 0, used: 0 };
  for (let round = 0; round < 3; round++) {
    const measured = await timeLogged(given, async (logged, order) => {
      assert.ok((await logged.authorizeAsync(answered(order))).permitted);
    });
    if (measured.rate > best.rate) best = measured;
  }
  const base = least.get("parse and hash") ?? Number.NaN;
  const times = Array.from(
    least,
    ([name, it]) => `${name} ${it.toFixed(1)} µs (${(it / base).toFixed(2)})`,
  );
  return `${times.join(", ")}, logged ${best.rate.toFixed(0)}/s at ${best.used.toFixed(0)} µs`;
}

const [workloads = ""] = process.argv.slice(2);
for (const name of readdirSync(workloads).sort()) {
  console.log(`${name}: ${await time(join(workloads, name))}`);
}
