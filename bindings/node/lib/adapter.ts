/**
 * The five functions of Curbi's adapter, over plain objects. Most hosts want `Gate`.
 * @module
 */

import { InputError } from "./errors.js";
import { parsedToJson } from "./json.js";
import { addon, call, type Routing, type Texts } from "./native.js";
import { type Body, bytes, checkOptions, optional, text } from "./values.js";
import type { Decision } from "./verdict.js";

export interface Policy {
  decisions: Record<string, Record<string, unknown>>;
}

/** Give each body's bytes, its parsed value, or both. */
export interface Bodies {
  provider: string;
  request?: unknown;
  response?: unknown;
  requestBytes?: Body | null;
  responseBytes?: Body | null;
  receivedAt?: string | null;
}

export interface DecisionRecord {
  provider: string;
  model: string;
  question_id: string;
  options: string[];
  probabilities: Record<string, unknown> | null;
  selected: string | null;
  [member: string]: unknown;
}

export interface Result {
  outcome: Decision["outcome"];
  selected: string | null;
  reasons: string[];
  next_model?: string;
}

export interface Routed {
  policy: Policy;
  questionId: string;
  records: readonly DecisionRecord[];
  result: Result;
  prevReceiptDigest?: string | null;
}

const BODIES = ["provider", "request", "response", "requestBytes", "responseBytes", "receivedAt"];
const ROUTED = ["policy", "questionId", "records", "result", "prevReceiptDigest"];

/** What each result was routed for. A copy of one is not here. */
const routings = new WeakMap<Result, Routing>();

/** Checks a policy, and fills in its defaults. */
export function compileDecisionPolicy(policy: unknown): Policy {
  return parsed(() => addon.compile(parsedToJson(policy, "policy")));
}

/** One record for each question. */
export function normalizeSystemone(bodies: Bodies): DecisionRecord[] {
  return normalize("systemone", bodies);
}

/** {@link normalizeSystemone}, for OpenAI's shape. */
export function normalizeDecisions(bodies: Partial<Bodies>): DecisionRecord[] {
  return normalize("decisions", { provider: "openai", ...bodies });
}

/**
 * Judges a question's records at `now`, in milliseconds since 1970.
 *
 * The last two functions take this very result, for this question: not a copy, or an edited one.
 */
export function route(
  policy: Policy,
  questionId: string,
  records: readonly DecisionRecord[],
  now?: number | null | { now?: number | null },
): Result {
  const routing = call(() =>
    addon.route(
      parsedToJson(policy, "policy"),
      text(questionId, "questionId"),
      recordsAbout(questionId, records),
      millis(now),
    ),
  );
  const result = JSON.parse(routing.json);
  routings.set(result, routing);
  return result;
}

/** Binds a result to its decision and its records. */
export function decisionReceipt(routed: Routed): Decision["receipt"] {
  checkOptions(routed, ROUTED);
  return parsed(() =>
    addon.receipt(
      parsedToJson(routed.policy, "policy"),
      text(routed.questionId, "questionId"),
      recordsAbout(routed.questionId, routed.records),
      parsedToJson(routed.result, "result"),
      routings.get(routed.result),
      optional(text, routed.prevReceiptDigest ?? undefined, "prevReceiptDigest"),
    ),
  );
}

/** What the result has against `operation`. An empty list is no objection. */
export function checkAction(
  policy: Policy,
  questionId: string,
  result: Result,
  operation: string,
): Decision["findings"] {
  return parsed(() =>
    addon.checkAction(
      parsedToJson(policy, "policy"),
      text(questionId, "questionId"),
      parsedToJson(result, "result"),
      routings.get(result),
      text(operation, "operation"),
    ),
  );
}

function normalize(shape: string, bodies: Bodies): DecisionRecord[] {
  checkOptions(bodies, BODIES);
  const texts = (name: "request" | "response"): Texts => [
    optional(bytes, bodies[`${name}Bytes`] ?? undefined, `${name}Bytes`),
    optional(parsedToJson, bodies[name], name),
  ];
  const provider = text(bodies.provider, "provider");
  const at = optional(text, bodies.receivedAt ?? undefined, "receivedAt");
  return parsed(() => addon.normalize(shape, provider, texts("request"), texts("response"), at));
}

/** Less the records of other questions, which would be written and read only to be passed over. */
function recordsAbout(questionId: string, records: readonly DecisionRecord[]): string {
  const mayCount = (record?: DecisionRecord) => (record?.question_id ?? questionId) === questionId;
  return parsedToJson(Array.isArray(records) ? records.filter(mayCount) : records, "records");
}

function millis(now: unknown): number | undefined {
  if (typeof now === "object" && now !== null && !(now instanceof Date)) {
    checkOptions(now, ["now"]);
    return millis((now as { now?: unknown }).now);
  }
  if (now === undefined || now === null) return undefined;
  if (typeof now === "number" && !Number.isNaN(now)) return now;
  throw new InputError("now must be a number of milliseconds since 1970");
}

function parsed<T>(job: () => string): T {
  return JSON.parse(call(job));
}
