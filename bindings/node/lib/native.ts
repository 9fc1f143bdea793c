// The addon. It trusts that each value has been through `values.ts` or `json.ts`.

import { createRequire } from "node:module";
import { CurbiError, InputError, LogError, PolicyError, ReviewRefused } from "./errors.js";
import type { Next } from "./verdict.js";

type Optional<T> = T | undefined;
export type Pairs = [string, string][];
export type Policy = { isFile: boolean; text: string };
export type Action = { operation: string; subject: string; arguments: Optional<string> };
export type Exchange = [provider: string, Uint8Array, Uint8Array, receivedAt: number | string];
export type Review = { entry: number; by: string; note: Optional<string>; labels: Pairs };
export type Report = { next: Next; reasons: string[]; freshUntil: number; reply: string };
export type Texts = [bytes: Optional<Uint8Array>, value: Optional<string>];
export type Routing = { json: string };

export interface Gate {
  operations(): string[];
  authorize(action: Action, exchanges: Exchange[], now: Optional<number>): Report;
  authorizeAsync(action: Action, exchanges: Exchange[], now: Optional<number>): Promise<Report>;
  consult(action: Action, state: string, questions: Pairs, now: Optional<number>): Asking;
}

export interface Asking {
  request(): Request | null;
  addResponse(response: Uint8Array): void;
  addFailure(error: string): void;
  finish(): Report;
  finishAsync(): Promise<Report>;
}

export interface Request {
  provider: string;
  model: string;
  body: string;
  state: string;
  answer(model: string, probabilities: string): string;
}

export interface Log {
  pending(limit: Optional<number>): Promise<string>;
  approve(action: Action, review: Review): Promise<Report>;
  reject(review: Review): Promise<void>;
  draw(question: string, size: number, since: Optional<number>): Promise<string>;
  label(labels: [entry: number, question: string, label: string][]): Promise<void>;
}

interface Addon {
  Gate: new (policy: Policy, log: Optional<Log>) => Gate;
  Log: new (location: string, mayStart: boolean) => Log;
  lint(policy: Policy, now: Optional<number>): string;
  lintAsync(policy: Policy, now: Optional<number>): Promise<string>;
  compile(policy: string): string;
  normalize(shape: string, provider: string, request: Texts, response: Texts, at?: string): string;
  route(policy: string, question: string, records: string, now: Optional<number>): Routing;
  receipt(
    policy: string,
    question: string,
    records: string,
    result: string,
    routed: Optional<Routing>,
    previous: Optional<string>,
  ): string;
  checkAction(
    policy: string,
    question: string,
    result: string,
    routed: Optional<Routing>,
    operation: string,
  ): string;
}

export const addon: Addon = createRequire(import.meta.url)("./addon.node");

const CLASSES = new Map<unknown, typeof CurbiError>(
  Object.entries({ InputError, LogError, PolicyError, ReviewRefused }),
);

/** Calls the addon, and throws its errors as the package's own. */
export function call<T>(job: () => T): T {
  try {
    return job();
  } catch (error) {
    return rethrow(error);
  }
}

export function callAsync<T>(job: () => Promise<T>): Promise<T> {
  return call(job).catch(rethrow);
}

function rethrow(error: unknown): never {
  if (error instanceof CurbiError) throw error;
  const { code, message } = Object(error);
  const Class = CLASSES.get(code);
  throw Class ? new Class(message) : new CurbiError(message, { cause: error });
}
