/**
 * Decides whether an agent may act on a decision model's answer, and leaves a receipt.
 *
 * Load a {@link Gate} from a policy, then put its `guard` round each function that costs something.
 * @module
 */

export type { Ask, Post, Request } from "./asking.js";
export { CurbiError, Held, InputError, LogError, PolicyError, ReviewRefused } from "./errors.js";
export { type Answered, type Exchange, Gate, type GateOptions, type Unanswered } from "./gate.js";
export type { GuardOptions } from "./guard.js";
export { type Lint, lint, lintAsync } from "./lint.js";
export { type Drawn, type Label, Log, type PendingHold, type Review } from "./log.js";
export type { Action, Body } from "./values.js";
export { openai, typesafe } from "./vendors.js";
export type { Decision, Next, Reply, Verdict } from "./verdict.js";
