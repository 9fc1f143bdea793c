// Every vector, through the five functions.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { CurbiError } from "curbi-gate";
import * as adapter from "curbi-gate/adapter";
import { exchange, policy, REFUND, ROOT } from "./support.ts";

// biome-ignore lint/suspicious/noExplicitAny: vectors hold wrong values on purpose.
type Vector = Record<string, any>;

function normalize({ shape, args }: Vector): object {
  const bytes = (name: string) => {
    const encoded = args[`${name}_bytes_b64`];
    return encoded === undefined ? args[`${name}_bytes_utf8`] : Buffer.from(encoded, "base64");
  };
  const { provider, request, response, received_at: receivedAt } = args;
  const [requestBytes, responseBytes] = [bytes("request"), bytes("response")];
  const read = shape === "systemone" ? adapter.normalizeSystemone : adapter.normalizeDecisions;
  return {
    records: read({ provider, request, response, requestBytes, responseBytes, receivedAt }),
  };
}

function route(vector: Vector): object {
  const [policy, records] = [adapter.compileDecisionPolicy(vector.policy), vector.records];
  const result = adapter.route(policy, "q", records, vector.now);
  const prevReceiptDigest = vector.name.split(":")[1] % 2 === 1 ? "sha256:prev" : null;
  const routed = { policy, questionId: "q", records, result, prevReceiptDigest };
  const findings = (it: string) => [it, adapter.checkAction(policy, "q", result, it)];
  const actions = Object.fromEntries(Object.keys(vector.actions).map(findings));
  return { result, receipt: adapter.decisionReceipt(routed), actions };
}

function output(vector: Vector): object {
  try {
    if (vector.kind === "policy") return { compiled: adapter.compileDecisionPolicy(vector.policy) };
    return vector.kind === "normalize" ? normalize(vector) : route(vector);
  } catch (error) {
    if (!(error instanceof CurbiError)) throw error;
    return { error: error.message };
  }
}

function replay(file: string, count: number): void {
  const vectors: Vector[] = JSON.parse(readFileSync(file, "utf8")).vectors;
  assert.equal(vectors.length, count);
  for (const vector of vectors) {
    for (const [member, value] of Object.entries(output(vector))) {
      assert.equal(
        JSON.stringify(value),
        JSON.stringify(vector[member]),
        `${vector.name}: ${member}`,
      );
    }
  }
}

test("our vectors replay", () => {
  replay(join(ROOT, "vectors/javascript.json"), 1946);
  replay(join(ROOT, "vectors/differences.json"), 63);
});

const reference = process.env.CURBI_REFERENCE_DATA;
const skip = !reference && "they are not in this repository: set CURBI_REFERENCE_DATA";

test("Curbi's 1,793 vectors replay", { skip }, () => {
  replay(`${reference}/vectors/published.json`, 1793);
});

test("a result serves only as it was routed", () => {
  const compiled = adapter.compileDecisionPolicy(policy());
  const { provider, request: requestBytes, response: responseBytes } = exchange("A-1", 0.8);
  const records = adapter.normalizeSystemone({ provider, requestBytes, responseBytes });
  const result = adapter.route(compiled, "covered", records, { now: 0 });
  assert.equal(
    adapter.checkAction(compiled, "covered", result, REFUND)[0]?.rule,
    "decision:not_acted",
  );

  const laxer = adapter.compileDecisionPolicy(policy({ act_at: 0.7 }));
  const foreign = [adapter.route(laxer, "covered", records), { ...result }, result];
  Object.assign(result, { outcome: "act", reasons: [] });
  for (const other of foreign) {
    assert.throws(() => adapter.checkAction(compiled, "covered", other, REFUND), /was not routed/);
  }
});

test("NaN and undefined are errors", () => {
  assert.throws(() => adapter.compileDecisionPolicy(policy({ pin: undefined })), /is undefined/);
  assert.throws(() => adapter.route(policy(), "covered", [], Number.NaN), /now must be a number/);
});
