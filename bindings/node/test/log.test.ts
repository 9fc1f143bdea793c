// The ledger, from concurrent tasks and worker threads.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type TestContext, test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import { Gate, InputError, Log, LogError, ReviewRefused } from "curbi-gate";
import { ACTION, answered, folder, model, NOW, policy } from "./support.ts";

function logged(t: TestContext) {
  const path = join(folder(t), "verdicts.jsonl");
  return { path, gate: new Gate(policy(), { log: path }) };
}

test("of many tasks, one gets the permit", async (t) => {
  const { gate, path } = logged(t);
  const tasks = Array.from({ length: 100 }, (_, n) => gate.authorizeAsync(answered(`${n % 10}`)));
  const verdicts = await Promise.all(tasks);
  assert.ok(verdicts.every((it, n) => it.entry === n + 1 && it.permitted === n < 10));
  execFileSync("curbi", ["log", "verify", path]);
});

test("the event loop runs while the log is busy", async (t) => {
  const { gate, path } = logged(t);
  const lock =
    "import fcntl, sys; fcntl.flock(f := open(sys.argv[1]), fcntl.LOCK_EX); print(); sys.stdin.read()";
  const holder = spawn("python3", ["-u", "-c", lock, path]);
  await once(holder.stdout, "data");
  const waiting = [gate.authorizeAsync(answered("B-2")), gate.decide({ ...ACTION, ask: model() })];
  const pending = gate.log.pending();
  const first = await Promise.race([...waiting, pending, setTimeout(100, "timer")]);
  holder.stdin.end();
  assert.equal(first, "timer");
  assert.deepEqual(await pending, []);
  assert.ok((await Promise.all(waiting)).every((verdict) => verdict.permitted));
});

test("a worker may end while its verdicts wait", async (t) => {
  const { gate, path } = logged(t);
  const script = `
    const { parentPort, workerData: { url, policy, log, answered } } = require("node:worker_threads");
    import(url).then(({ Gate }) => {
      const gate = new Gate(policy, { log });
      for (let n = 0; n < 200; n++) gate.authorizeAsync(answered);
      process.exit();
    });`;
  const url = import.meta.resolve("curbi-gate");
  const workerData = { url, policy: policy(), log: path, answered: answered() };
  await once(new Worker(script, { eval: true, workerData }), "exit");
  assert.deepEqual((await gate.authorizeAsync(answered())).reasons, ["repeat"]);
});

test("a person approves the very action, once", async (t) => {
  const { gate, path } = logged(t);
  assert.equal(gate.authorize(answered("A-1", 0.8)).entry, 1);
  const log = new Log(path);
  const found = { reasons: ["below_threshold"], earlierPermit: null, earlierRejection: null };
  const [hold] = await log.pending({ limit: 5 });
  assert.deepEqual(hold, {
    ...ACTION,
    ...found,
    entry: 1,
    now: NOW,
    explanation: hold?.explanation,
  });
  assert.match(hold.explanation, /0\.8/);

  const review = { ...ACTION, by: "lead", note: "Seen it" };
  await assert.rejects(log.approve(1, { ...review, arguments: { cents: 2500 } }), ReviewRefused);
  assert.ok((await log.approve(1, review)).permitted);
  await assert.rejects(log.approve(1, review), ReviewRefused);
  assert.ok(!gate.authorize(answered()).permitted);
});

test("a pending hold keeps every digit", async (t) => {
  const { gate } = logged(t);
  const given = { cents: 2n ** 70n + 1n };
  await gate.decide({ ...ACTION, arguments: given, ask: model() });
  assert.deepEqual((await gate.log.pending())[0]?.arguments, given);
});

test("a rejection stands", async (t) => {
  const { gate } = logged(t);
  gate.authorize(answered("A-1", 0.8));
  await gate.log.reject(1, { by: "lead", labels: { covered: "false" } });
  assert.deepEqual(await gate.log.pending(), []);
  assert.equal(gate.decideSync({ ...ACTION, ask: model() }).next, "ask_person");
});

test("a sample is drawn and labelled", async (t) => {
  const { gate, path } = logged(t);
  for (let entry = 1; entry <= 10; entry++) gate.authorize(answered(`${entry}`));
  const drawn = await gate.log.draw({ question: "covered", size: 3, since: NOW });
  assert.ok(drawn.every((row) => row.subject === `${row.entry}` && +row.now === +NOW));
  await assert.rejects(gate.log.label(drawn.map((row) => ({ ...row, label: "eh" }))), InputError);
  await gate.log.label(drawn.map((row) => ({ ...row, label: "true" })));
  assert.equal(readFileSync(path, "utf8").match(/"label":"true"/g)?.length, 3);
});

test("a log that cannot be used permits nothing", async (t) => {
  const { gate, path } = logged(t);
  assert.throws(() => new Log(`${path}.elsewhere`), LogError);
  assert.throws(() => new Gate(policy()).log, LogError);
  writeFileSync(path, "Something else\n");
  assert.throws(() => gate.authorize(answered()), LogError);
  await assert.rejects(gate.authorizeAsync(answered()), LogError);
});
