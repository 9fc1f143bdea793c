// JavaScript's texts, bodies and times, taken as they are or refused. `name` is what an error calls them.

import { fileURLToPath } from "node:url";
import { types } from "node:util";
import { InputError } from "./errors.js";
import { isPlainObject, toJson, typeName } from "./json.js";
import type * as native from "./native.js";

/** A request or a response, as it crossed the wire. */
export type Body = Uint8Array | ArrayBuffer | string;

/** Something that you are about to do. */
export interface Action {
  /** As the policy names it. */
  operation: string;
  /** What it is done to, such as an order's id. */
  subject: string | number | bigint;
  /** Everything else that the deed uses, as plain data. */
  arguments?: object;
}

export const ACTION = ["operation", "subject", "arguments"];

export function wrong(value: unknown, name: string, expected: string): InputError {
  return new InputError(`${name} must be ${expected}, not ${typeName(value)}`);
}

/** Passed over, a misspelt option could leave an amount unchecked or a verdict unlogged. */
export function checkOptions(options: object, known: readonly string[]): void {
  if (typeof options !== "object" || options === null) throw wrong(options, "options", "an object");
  for (const key of Object.keys(options)) {
    if (!known.includes(key))
      throw new InputError(`unknown option ${key}; use ${known.join(", ")}`);
  }
}

export function text(value: unknown, name: string): string {
  if (typeof value !== "string") throw wrong(value, name, "a string");
  if (!value.isWellFormed()) throw new InputError(`${name} has a lone surrogate`);
  return value;
}

export function count(value: unknown, name: string): number {
  if (typeof value === "number" && Number.isSafeInteger(value) && value >= 0) return value;
  throw new InputError(`${name} must be a whole number, and not negative`);
}

export function bytes(value: unknown, name: string): Uint8Array {
  if (value instanceof Uint8Array || types.isUint8Array(value)) return value;
  if (typeof value === "string") return utf8(text(value, name));
  if (types.isArrayBuffer(value)) return new Uint8Array(value);
  throw wrong(value, name, "the raw body, as bytes or a string");
}

/** `Buffer.from` would read the text twice, to measure it first. */
function utf8(text: string): Uint8Array {
  const room = Buffer.allocUnsafe(3 * text.length);
  return room.subarray(0, room.write(text));
}

export function millis(value: unknown, name: string): number {
  if (!(value instanceof Date || types.isDate(value))) throw wrong(value, name, "a Date");
  if (Number.isNaN(value.getTime())) throw new InputError(`${name} is an invalid Date`);
  return value.getTime();
}

export function optional<T>(
  read: (value: unknown, name: string) => T,
  value: unknown,
  name: string,
): T | undefined {
  return value === undefined ? undefined : read(value, name);
}

/** A path, or a URL of a file or a database. */
export function location(value: unknown, name: string): string {
  if (!(value instanceof URL)) return text(value, name);
  return value.protocol === "file:" ? fileURLToPath(value) : value.href;
}

/** The members of an object, each value as `write` gives it. */
export function pairs(
  write: (value: unknown, name: string) => string,
  value: unknown,
  name: string,
): native.Pairs {
  if (value === undefined) return [];
  if (!isPlainObject(value)) throw wrong(value, name, "an object");
  return Object.entries(value).map(([key, it]) => [text(key, name), write(it, `${name}.${key}`)]);
}

export function action(given: Action): native.Action {
  const { operation, subject } = given;
  const isInteger = typeof subject === "bigint" || Number.isInteger(subject);
  return {
    operation: text(operation, "operation"),
    subject: isInteger ? toJson(subject, "subject") : text(subject, "subject"),
    arguments: "arguments" in given ? toJson(given.arguments, "arguments") : undefined,
  };
}

export function policy(given: object | string): native.Policy {
  const isFile = typeof given === "string" || given instanceof URL;
  return { isFile, text: isFile ? location(given, "policy") : toJson(given, "policy") };
}
