// A guard round a function: its call's own arguments are the action's.

import { types } from "node:util";
import type { Ask, Awaitable } from "./asking.js";
import { Held, InputError } from "./errors.js";
import type { Unanswered } from "./gate.js";
import { copyOf, isPlainObject, toJson } from "./json.js";
import { type Action, checkOptions, wrong } from "./values.js";
import type { Verdict } from "./verdict.js";

export interface GuardOptions<Input, OnHold = never> {
  /** The member that holds the subject, or a function that gives it. */
  subject: (keyof Input & string) | ((input: Input) => Action["subject"]);
  ask: Ask;
  /** Gives what the models read. The gate adds the subject and the arguments. */
  state?: (input: Input) => Awaitable<object>;
  /** Words each question that the policy says varies. */
  questions?: (input: Input) => Awaitable<Record<string, object>>;
  /** Values for the members that a call leaves out. A parameter's own defaults cannot be seen. */
  defaults?: Partial<Input>;
  /** Members that are no part of the action. They reach the function unchecked. */
  skip?: readonly (keyof Input & string)[];
  /** Says that the function's further parameters are a framework's context. Vercel's is known. */
  context?: boolean;
  /** A held call gives what this returns, instead of throwing. */
  onHold?: (held: Held) => OnHold;
}

const OPTIONS = ["subject", "ask", "state", "questions", "defaults", "skip", "context", "onHold"];

export function guard<Input extends object, Rest extends unknown[], Output, OnHold>(
  decide: (unanswered: Unanswered) => Promise<Verdict>,
  operation: string | ((input: Input) => string),
  options: GuardOptions<Input, OnHold>,
  deed: (input: Input, ...rest: Rest) => Output,
): (input: Input, ...rest: Rest) => Promise<Awaited<Output> | Awaited<OnHold>> {
  checkOptions(options, OPTIONS);
  const { subject, ask, state, questions, defaults, context, onHold } = options;
  const skip: readonly string[] = options.skip ?? [];
  if (!Array.isArray(skip)) throw wrong(skip, "skip", "an array");
  if (typeof deed !== "function") throw wrong(deed, "what is guarded", "a function");
  if (types.isGeneratorFunction(deed)) {
    throw new InputError("a generator cannot be guarded: it would act long after its permit");
  }

  async function guarded(
    this: unknown,
    given: Input,
    ...rest: Rest
  ): Promise<Awaited<Output> | Awaited<OnHold>> {
    if (!isPlainObject(given) || !(context || rest.every(isKnownContext))) {
      throw new InputError(
        "a guarded function takes its arguments in one plain object; " +
          "if what follows it is a framework's context, set the option context",
      );
    }
    // Nobody else has this copy, so nothing can change it while the models are asked.
    const input = copy({ ...defaults, ...given }, skip);
    const call = <T>(callback: (input: Input) => T) => callback(copy(input, skip));
    const checked = Object.entries(input).filter(([key]) => key !== subject && !skip.includes(key));
    const verdict = await decide({
      operation: typeof operation === "function" ? call(operation) : operation,
      subject: typeof subject === "function" ? call(subject) : (input[subject] as string),
      arguments: Object.fromEntries(checked),
      state: state ? await call(state) : {},
      questions: questions && (await call(questions)),
      ask,
    });
    if (verdict.permitted) return await deed.call(this, input, ...rest);
    if (!onHold) throw new Held(verdict);
    return await onHold(new Held(verdict));
  }

  return Object.defineProperties(guarded, {
    name: { value: deed.name },
    length: { value: deed.length },
  });
}

function copy<Input extends object>(input: Input, skip: readonly string[]): Input {
  const member = ([key, value]: [string, unknown]) => {
    if (skip.includes(key)) return [key, value];
    const own = copyOf(value);
    try {
      toJson(own, key);
    } catch (error) {
      if (error instanceof InputError) error.message += `; pass plain data, or name ${key} in skip`;
      throw error;
    }
    return [key, own];
  };
  return Object.fromEntries(Object.entries(input).map(member));
}

function isKnownContext(value: unknown): boolean {
  return value === undefined || (isPlainObject(value) && "toolCallId" in value);
}
