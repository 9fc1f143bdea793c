// Verdicts, asking, and the values that JavaScript could slip in.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { runInNewContext } from "node:vm";
import { Gate, InputError, lint, lintAsync, PolicyError, type Request } from "curbi-gate";
import { ACTION, answered, exchange, folder, model, NOW, policy, QUESTION } from "./support.ts";

const gate = new Gate(policy());

function isInputError(message: string) {
  return (error: unknown) => error instanceof InputError && error.message.includes(message);
}

test("a verdict says what comes next, and why", () => {
  const [permit, hold] = [gate.authorize(answered()), gate.authorize(answered("A-1", 0.8))];
  assert.deepEqual({ ...permit }, { permitted: true, next: "proceed", reasons: [] });
  assert.deepEqual([permit.freshUntil, permit.entry], [new Date("2027-01-02T09:35:00Z"), null]);
  assert.deepEqual(
    { ...hold },
    { permitted: false, next: "ask_person", reasons: ["below_threshold"] },
  );
  assert.equal(`${hold}`, "true at 0.8, needs 0.92: ask a person");
});

test("a verdict's JSON is the command's reply", (t) => {
  const file = join(folder(t), "policy.json");
  writeFileSync(file, JSON.stringify(policy()));
  for (const [receivedAt, text] of [
    [NOW, "2027-01-02T09:30:00Z"],
    [new Date("2027-01-02T09:30:00.120Z"), "2027-01-02T09:30:00.12Z"],
    ["2027-01-02T09:30:00.000Z", "2027-01-02T09:30:00.000Z"],
  ] as const) {
    const input = JSON.stringify({
      ...answered(),
      exchanges: [{ ...exchange(), received_at: text }],
    });
    const reply = execFileSync("curbi", ["check", "--policy", file, "--stream"], { input });
    const request = Buffer.from(exchange().request);
    const response = new TextEncoder().encode(exchange().response).buffer;
    const exchanges = [{ ...exchange(), request, response, receivedAt }];
    const verdict = Gate.fromFile(pathToFileURL(file)).authorize({ ...answered(), exchanges });
    assert.ok(verdict.permitted);
    assert.equal(JSON.stringify(verdict), String(reply).trim());
  }
});

test("a permit is bound to its action and its time", () => {
  const late = new Date("2027-01-02T09:36:00Z");
  for (const other of [{ subject: "B-2" }, { arguments: { cents: 2500 } }, { now: late }]) {
    assert.equal(gate.authorize({ ...answered(), ...other }).next, "ask_again");
  }
});

test("a BigInt keeps every digit, and another realm's data is plain", () => {
  const [ask, id] = [model(), 2n ** 70n + 1n];
  const state = runInNewContext("({ items: [{}] })");
  gate.decideSync({ ...ACTION, subject: id, arguments: { cents: 1, id }, state, ask });
  assert.match(ask.requests[0]?.body ?? "", RegExp(`"${id}","cents":1,"id":${id},"items":\\[{}]`));
});

test("a slip is an error", async () => {
  const cycle: unknown[] = [];
  cycle.push(cycle, cycle);
  const slips: [object, string][] = [
    [{ now: Date.now() }, "now must be a Date, not a number"],
    [{ now: new Date("soon") }, "now is an invalid Date"],
    [{ now: new Date(8e15) }, "beyond the year 9999"],
    [{ subject: undefined }, "subject must be a string, not undefined"],
    [{ subject: 2 ** 53 }, "subject is past 2^53"],
    [{ subject: "A-\ud800" }, "subject has a lone surrogate"],
    [{ operation: "billing.refnud" }, "did you mean"],
    [{ args: { cents: 1 } }, "unknown option args"],
    [{ arguments: undefined }, "arguments is undefined"],
    [{ arguments: Promise.resolve({}) }, "arguments is a Promise"],
    [{ arguments: { cents: Number.NaN } }, 'arguments["cents"] is not a finite number'],
    [{ arguments: { cents: "2499" } }, "must give it as a number"],
    [{ arguments: { to: undefined } }, 'arguments["to"] is undefined'],
    [{ arguments: { to: new Array(1) } }, 'arguments["to"][0] is undefined'],
    [{ arguments: { to: new Map() } }, "is a Map, which is not plain data"],
    [{ arguments: { to: NOW } }, "is a Date, which is not plain data"],
    [{ arguments: { to: -(2 ** 60) } }, "is past 2^53"],
    [{ arguments: { to: "\udc00" } }, "has a lone surrogate"],
    [{ arguments: { to: cycle } }, "nested deeper than 128"],
    [{ exchanges: exchange() }, "exchanges must be an array"],
    [{ exchanges: [undefined] }, "an exchange must be an object"],
    [{ exchanges: [{ ...exchange(), response: {} }] }, "response must be the raw body"],
    [{ exchanges: [{ ...exchange(), request: '"\ud800"' }] }, "request has a lone surrogate"],
    [{ exchanges: [{ ...exchange(), receivedAt: "2027-01-02T09:30" }] }, "with its zone"],
  ];
  for (const [slip, message] of slips) {
    assert.throws(() => gate.authorize({ ...answered(), ...slip }), isInputError(message), message);
    await assert.rejects(gate.authorizeAsync({ ...answered(), ...slip }), isInputError(message));
  }
});

test("a log that is misspelt or undefined is not taken for none", () => {
  assert.throws(() => new Gate(policy(), { log: process.env.NOT_SET }), InputError);
  assert.throws(() => new Gate(policy(), { logs: "x" } as object), InputError);
  assert.throws(() => new Gate(policy(), "verdicts.jsonl" as never), InputError);
});

test("the model reads the state with the action", async () => {
  const ask = model();
  assert.ok((await gate.decide({ ...ACTION, state: { message: "Cracked" }, ask })).permitted);
  assert.deepEqual({ ...ask.requests[0] }, { provider: "compatible:own", model: "own-1" });
  assert.deepEqual(ask.requests[0]?.state, { orderId: "A-1", cents: 2499, message: "Cracked" });
  await assert.rejects(gate.decide({ ...ACTION, state: { cents: 2 }, ask }), /another cents/);
});

test("a failed call is made again, and then held", async () => {
  let failures = 2;
  const ask = async (request: Request) => {
    if (failures-- > 0) throw new TypeError("fetch failed", { cause: "no reply" });
    return new Response(model()(request));
  };
  assert.ok((await gate.decide({ ...ACTION, ask })).permitted);
  failures = 4;
  const verdict = await gate.decide({ ...ACTION, ask });
  assert.deepEqual([verdict.next, failures], ["ask_again", 1]);
  assert.match(verdict.explanation, /fetch failed \(no reply\)/);
});

test("a mistake in ask is no outage", async () => {
  for (const [ask, message] of [
    [() => ({}), "must be the raw body"],
    [() => null, "must be the raw body"],
    [{ openai: model() }, "no function that posts to compatible:own"],
    [model(Number.NaN), "not a finite number"],
  ] as const) {
    await assert.rejects(gate.decide({ ...ACTION, ask: ask as never }), isInputError(message));
  }
  const rejecting = (() => Promise.reject()) as never;
  assert.throws(() => gate.decideSync({ ...ACTION, ask: rejecting }), /ask is async/);
});

test("a question that varies is worded by the host", () => {
  const [varying, ask] = [new Gate({ ...policy(), questions: { covered: "varies" } }), model()];
  assert.ok(varying.decideSync({ ...ACTION, questions: { covered: QUESTION }, ask }).permitted);
  assert.deepEqual(JSON.parse(ask.requests[0]?.body ?? "").questions, { covered: QUESTION });
  assert.throws(() => varying.decideSync({ ...ACTION, ask }), /supply it for this case/);
});

test("a promise that was not awaited is not permitted", async () => {
  const unawaited = gate.decide({ ...ACTION, ask: model() });
  // @ts-expect-error: TypeScript sees the slip too.
  assert.equal(unawaited.permitted, undefined);
  await unawaited;
});

test("lint finds what keeps a gate from loading", async () => {
  const unguarded = { ...policy(), gate: {} };
  assert.equal(lint(unguarded, { now: NOW })[0]?.severity, "error");
  assert.deepEqual(await lintAsync(unguarded), lint(unguarded));
  assert.throws(() => new Gate(unguarded), PolicyError);
  assert.throws(() => Gate.fromFile("missing.yaml"), /PolicyError: missing\.yaml/);
  await assert.rejects(lintAsync("missing.yaml"), PolicyError);
});
