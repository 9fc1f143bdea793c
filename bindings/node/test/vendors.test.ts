// The vendors' own SDKs as the `ask`.

import assert from "node:assert/strict";
import { test } from "node:test";
import { TypeSafeClient } from "@typesafe-ai/sdk";
import { Gate, openai, type Request, typesafe } from "curbi-gate";
import OpenAI from "openai";
import { ACTION, policy, vendor } from "./support.ts";

const state = { message: "The café's kettle came cracked. ".repeat(50) };

function asks(baseURL: string) {
  const config = { baseURL, apiKey: "test" };
  return { typesafe: typesafe(new TypeSafeClient(config)), openai: openai(new OpenAI(config)) };
}

for (const provider of ["typesafe", "openai"] as const) {
  const gate = new Gate(policy({ pin: [{ provider, model: "model-1" }] }));

  test(`${provider} is sent the gate's request, and its raw response is kept`, async (t) => {
    const { url, calls } = await vendor(t);
    const seen: object[] = [];
    const ask = async (request: Request) => {
      const response = await ((await asks(url)[provider](request)) as Response).text();
      const encoding = provider === "typesafe" ? "zstd" : undefined;
      seen.push({ encoding, request: JSON.parse(request.body), response });
      return response;
    };
    assert.ok((await gate.decide({ ...ACTION, state, ask })).permitted);
    assert.deepEqual(calls, seen);
  });

  test(`${provider}'s error is a hold in its words`, async (t) => {
    const server = Object.assign(await vendor(t), { isDown: true });
    const verdict = await gate.decide({ ...ACTION, ask: asks(server.url) });
    assert.deepEqual([verdict.next, server.calls.length], ["ask_again", 3]);
    assert.match(verdict.explanation, /No credit/);
  });
}

test("each vendor gets only its own requests", async (t) => {
  const { url, calls } = await vendor(t);
  const pin = [
    { provider: "typesafe", model: "jev-1" },
    { provider: "openai", model: "gpt-6" },
  ];
  const consensus = { models: ["jev-1", "gpt-6"], require: "all", max_divergence: 0.1 };
  const gate = new Gate(policy({ pin, consensus, below: "escalate" }));
  assert.ok((await gate.decide({ ...ACTION, state, ask: asks(url) })).permitted);
  await assert.rejects(gate.decide({ ...ACTION, state, ask: asks(url).typesafe }), /asks openai/);
  assert.deepEqual(
    calls.map((call) => call.request.model),
    ["jev-1", "gpt-6", "jev-1"],
  );
});

test("a number that the SDK would round is not sent", async (t) => {
  const { url, calls } = await vendor(t);
  const gate = new Gate(policy({ pin: [{ provider: "typesafe", model: "jev-1" }] }));
  await assert.rejects(
    gate.decide({ ...ACTION, state: { id: 2n ** 60n }, ask: asks(url) }),
    /2\^53/,
  );
  assert.deepEqual(calls, []);
});
