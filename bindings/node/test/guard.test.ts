// A hurried host, against the guard.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Gate, type GuardOptions, Held, InputError } from "curbi-gate";
import { model, policy, REFUND } from "./support.ts";

type Refund = { orderId: string; cents?: number; to?: unknown };

const gate = new Gate(policy());
const A1 = { orderId: "A-1", cents: 5 };

/** Guards a function that gives back what it was called with. */
function guarded<OnHold>(options: Partial<GuardOptions<Refund, OnHold>> = {}) {
  const all = { subject: "orderId", ask: model(), ...options } as const;
  return gate.guard(REFUND, all, (input: Refund, ...rest: unknown[]) => [input, ...rest]);
}

test("it runs only on a permit", async () => {
  const explained = "billing.refund was not done: true at 0.8, needs 0.92: ask a person";
  assert.deepEqual(await guarded()(A1), [A1]);
  await assert.rejects(guarded({ ask: model(0.8) })(A1), { name: "Held", message: explained });
  assert.equal(await guarded({ ask: model(0.8), onHold: (held) => held.message })(A1), explained);
});

test("it keeps the function's name, length and this", async () => {
  function refund(this: unknown, _: Refund) {
    return this;
  }
  const shop = { refund: gate.guard(REFUND, { subject: "orderId", ask: model() }, refund) };
  assert.deepEqual([shop.refund.name, shop.refund.length], ["refund", 1]);
  assert.equal(await shop.refund(A1), shop);
});

test("the function gets the values that were checked", async () => {
  const [ask, to] = [model(), [{ iban: "ours" }]];
  let reads = 0;
  const input = {
    orderId: "A-1",
    to,
    get cents() {
      return reads++ ? 90000 : 5;
    },
  };
  const state = (given: Refund) => ({ left: (given.to as unknown[]).splice(0).length });
  const paid = guarded({ ask, state })(input);
  to.push({ iban: "theirs" });
  const checked = { ...A1, to: [{ iban: "ours" }] };
  assert.deepEqual(await paid, [checked]);
  assert.deepEqual(ask.requests[0]?.state, { ...checked, left: 1 });
});

test("a proxy's data is plain, as a reactive store's is", async () => {
  assert.deepEqual(await guarded()({ ...A1, to: new Proxy([1], {}) }), [{ ...A1, to: [1] }]);
});

test("a default is checked, and a limited argument cannot be left to a hidden one", async () => {
  await assert.rejects(guarded({ defaults: { cents: 90000 } })({ orderId: "A-1" }), Held);
  await assert.rejects(guarded()({ orderId: "A-1" }), /must give it as a number/);
});

test("what is not plain data must be skipped", async () => {
  const [ask, to] = [model(), new Map()];
  await assert.rejects(guarded({ ask })({ ...A1, to }), /to is a Map.*name to in skip/);
  await assert.rejects(guarded({ ask })({ ...A1, to: Promise.resolve() }), /to is a Promise/);
  await assert.rejects(guarded({ ask })({ ...A1, to: undefined }), /to is undefined/);
  const [paid] = (await guarded({ ask, skip: ["to"] })({ ...A1, to })) as Refund[];
  assert.equal(paid?.to, to);
  assert.deepEqual(
    ask.requests.map((request) => request.state),
    [A1],
  );
});

test("a further parameter is refused, unless it is a context", async () => {
  const [vercel, other] = [{ toolCallId: "1" }, new AbortController()];
  await assert.rejects(guarded()(A1, 90000), InputError);
  await assert.rejects(guarded()(A1, { cents: 90000 }), InputError);
  await assert.rejects(guarded()("A-1" as never), InputError);
  assert.deepEqual(await guarded()(A1, vercel), [A1, vercel]);
  assert.deepEqual(await guarded({ context: true })(A1, other), [A1, other]);
});

test("the operation and the subject may depend on the call", async () => {
  const ask = model();
  const pay = (_: { kind: string; n: number; cents: number }) => "paid";
  const refund = gate.guard(
    ({ kind }) => `billing.${kind}`,
    { subject: ({ n }) => `A-${n}`, ask },
    pay,
  );
  assert.equal(await refund({ kind: "refund", n: 1, cents: 5 }), "paid");
  assert.equal(ask.requests[0]?.state.orderId, "A-1");
});

test("a mistake in the options is found at once", () => {
  const options = { subject: "orderId", ask: model() } as const;
  assert.throws(() => gate.guard("refund", options, (_: Refund) => {}), /the policy has billing/);
  assert.throws(() => gate.guard(REFUND, options, function* (_: Refund) {}), /generator/);
  assert.throws(() => guarded({ skips: [] } as object), /unknown option skips/);
  assert.throws(() => guarded({ skip: "cents_total" as never }), /skip must be an array/);
});
