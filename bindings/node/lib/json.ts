// Plain data as JSON text and back. Unlike `JSON.stringify`, it never drops or changes a value.

import { randomUUID } from "node:crypto";
import { InputError } from "./errors.js";

/** The crate's limit on nesting. */
const MAX_DEPTH = 128;
const STRINGS_AND_NUMBERS = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const NEEDS_ESCAPES = /[^\x20\x21\x23-\x5b\x5d-\ud7ff\ue000-\uffff]/;

/** For the gate, which takes only finite and exact numbers. `name` is what an error calls it. */
export function toJson(value: unknown, name: string): string {
  return textOf(value, name, false);
}

/**
 * For the five functions, which take whatever `JSON.parse` can give: an infinity from `1e400`, a
 * rounded integer, or a lone surrogate. They have their own word on each.
 */
export function parsedToJson(value: unknown, name: string): string {
  return textOf(value, name, true);
}

/** Parses the crate's own text. `large` reads each integer that a number would round. */
export function parseExactly(text: string, large: (digits: string) => unknown = BigInt): unknown {
  if (!/\d{16}/.test(text)) return JSON.parse(text);
  // Node 20 does not show a reviver a number's source, so the digits go through as a marked string.
  const mark = randomUUID();
  const marked = text.replace(STRINGS_AND_NUMBERS, (token) =>
    /^-?\d+$/.test(token) && isRounded(Number(token)) ? `"${mark}${token}"` : token,
  );
  return JSON.parse(marked, (_, value) =>
    typeof value === "string" && value.startsWith(mark) ? large(value.slice(mark.length)) : value,
  );
}

/** A copy that shares no array or plain object with `value`. */
export function copyOf(value: unknown, depth = 0): unknown {
  if (depth > MAX_DEPTH) throw new InputError(`an argument is nested deeper than ${MAX_DEPTH}`);
  if (Array.isArray(value)) return Array.from(value, (item) => copyOf(item, depth + 1));
  if (!isPlainObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, it]) => [key, copyOf(it, depth + 1)]));
}

export function isPlainObject(value: unknown): value is Record<string, unknown> {
  if (typeof value !== "object" || value === null) return false;
  // Test runners make objects in another realm, which has another `Object.prototype`.
  const prototype = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

export function typeName(value: unknown): string {
  if (value === null || value === undefined) return String(value);
  return typeof value === "object" ? `a ${value.constructor?.name}` : `a ${typeof value}`;
}

class Fault {
  path = "";
  constructor(readonly what: string) {}
}

/** It is too deep, or holds itself. */
const TOO_DEEP = Symbol();

function textOf(value: unknown, name: string, isParsed: boolean): string {
  try {
    return write(value, isParsed, 0);
  } catch (fault) {
    // The crate refuses this in its own words.
    if (fault === TOO_DEEP) return "[".repeat(MAX_DEPTH + 1);
    throw fault instanceof Fault ? new InputError(`${name}${fault.path} ${fault.what}`) : fault;
  }
}

function write(value: unknown, isParsed: boolean, depth: number): string {
  if (typeof value === "string") return quoted(value, isParsed);
  if (typeof value === "number") return number(value, isParsed);
  if (typeof value === "boolean" || typeof value === "bigint" || value === null) return `${value}`;
  if (depth > MAX_DEPTH) throw TOO_DEEP;
  const isArray = Array.isArray(value);
  if (!isArray && !isPlainObject(value)) {
    throw new Fault(`is ${typeName(value)}, which is not plain data`);
  }
  let text = "";
  let key: string | number = 0;
  try {
    if (isArray) {
      for (key = 0; key < value.length; key++) {
        text += `${text && ","}${write(value[key], isParsed, depth + 1)}`;
      }
      return `[${text}]`;
    }
    for (key of Object.keys(value)) {
      text += `${text && ","}${quoted(key, isParsed)}:${write(value[key], isParsed, depth + 1)}`;
    }
    return `{${text}}`;
  } catch (fault) {
    if (fault instanceof Fault) fault.path = `[${JSON.stringify(key)}]${fault.path}`;
    throw fault;
  }
}

function quoted(text: string, isParsed: boolean): string {
  if (!NEEDS_ESCAPES.test(text)) return `"${text}"`;
  if (!isParsed && !text.isWellFormed()) throw new Fault("has a lone surrogate");
  return JSON.stringify(text);
}

function number(value: number, isParsed: boolean): string {
  if (Number.isFinite(value)) {
    if (isParsed || !isRounded(value)) return `${value}`;
    throw new Fault("is past 2^53, so it may have been rounded; pass a BigInt or a string");
  }
  if (isParsed && !Number.isNaN(value)) return value > 0 ? "1e400" : "-1e400";
  throw new Fault("is not a finite number");
}

function isRounded(value: number): boolean {
  return Math.abs(value) > Number.MAX_SAFE_INTEGER;
}
