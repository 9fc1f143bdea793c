// A shop's policy, and models that answer it.

import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import type { TestContext } from "node:test";
import { zstdDecompressSync } from "node:zlib";
import type { Answered, Request } from "curbi-gate";

export const ROOT = join(import.meta.dirname, "../../..");
export const NOW = new Date("2027-01-02T09:30:00Z");
export const REFUND = "billing.refund";
export const QUESTION = { type: "noul", instructions: "Were the goods damaged or lost?" };

export function policy(decision: object = {}) {
  const covered = {
    allowed: ["true", "false"],
    act_at: 0.92,
    require_calibration: false,
    pin: [{ provider: "compatible:own", model: "own-1" }],
    operations: { true: REFUND },
    ...decision,
  };
  const entry = { requires: ["covered"], subject_at: "/state/orderId", at_most: { cents: 50000 } };
  return { questions: { covered: QUESTION }, decisions: { covered }, gate: { [REFUND]: entry } };
}

/** Says yes with one probability, and keeps the requests. */
export function model(yes = 0.97) {
  const requests: Request[] = [];
  const ask = (request: Request) => {
    requests.push(request);
    return request.answer("own-1", { covered: { true: yes, false: 1 - yes } });
  };
  return Object.assign(ask, { requests });
}

export function exchange(orderId = "A-1", yes = 0.97) {
  const state = { orderId, cents: 2499 };
  const answers = { covered: { type: "noul", noul: yes } };
  return {
    provider: "compatible:own",
    request: JSON.stringify({ model: "own-1", state, questions: { covered: QUESTION } }),
    response: JSON.stringify({ model: "own-1", answers }),
    receivedAt: NOW,
  };
}

export const ACTION = { operation: REFUND, subject: "A-1", arguments: { cents: 2499 } };

export function answered(subject = "A-1", yes = 0.97): Answered {
  return { ...ACTION, subject, exchanges: [exchange(subject, yes)], now: NOW };
}

export function folder(t: TestContext, parent = tmpdir()): string {
  const path = mkdtempSync(join(parent, "curbi-test-"));
  t.after(() => rmSync(path, { recursive: true }));
  return path;
}

/** Both vendors, as one server on loopback. It is sure about cracked goods, and unsure about the rest. */
export async function vendor(t: TestContext) {
  const calls: { encoding?: string; request: { model: string }; response: string }[] = [];
  const state = { url: "", isDown: false, calls };
  const server = createServer(async (incoming, outgoing) => {
    const [sent, encoding] = [await buffer(incoming), incoming.headers["content-encoding"]];
    const body = String(encoding ? zstdDecompressSync(sent) : sent);
    const [request, yes] = [JSON.parse(body), body.includes("cracked") ? 0.97 : 0.8];
    const answers =
      incoming.url === "/decisions"
        ? [{ type: "predicate", name: "covered", probability: yes }]
        : { covered: { type: "noul", noul: yes } };
    const reply = state.isDown
      ? { detail: "No credit", error: { message: "No credit" } }
      : { model: request.model, answers, usage: {} };
    // Indented, so that a body which an SDK wrote anew would have another digest.
    const response = JSON.stringify(reply, null, 3);
    calls.push({ encoding, request, response });
    outgoing.writeHead(state.isDown ? 403 : 200, { "content-type": "application/json" });
    outgoing.end(response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  state.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return state;
}
