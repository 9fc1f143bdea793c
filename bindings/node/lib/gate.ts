import { type Ask, askAll, askAllSync, type Post } from "./asking.js";
import { InputError, LogError } from "./errors.js";
import { type GuardOptions, guard } from "./guard.js";
import { toJson } from "./json.js";
import { Log } from "./log.js";
import type * as native from "./native.js";
import { addon, call, callAsync } from "./native.js";
import {
  ACTION,
  type Action,
  action,
  type Body,
  bytes,
  checkOptions,
  millis,
  optional,
  pairs,
  policy,
  text,
  wrong,
} from "./values.js";
import { Verdict } from "./verdict.js";

export interface GateOptions {
  /**
   * A path or a `postgres://` URL. Each verdict is then stored before it is returned, and an action
   * is permitted only once.
   */
  log?: string | URL | Log;
}

/** One call to a model. */
export interface Exchange {
  provider: string;
  request: Body;
  response: Body;
  /** RFC 3339 text keeps its spelling in the records. */
  receivedAt: Date | string;
}

/** An action, with the calls that you have made about it. */
export interface Answered extends Action {
  exchanges: readonly Exchange[];
  /** By default, the clock's time. */
  now?: Date;
}

/** An action that the models are yet to be asked about. */
export interface Unanswered<P = Post> extends Action {
  ask: Ask<P>;
  /** What the models read. The gate adds the subject and the arguments. */
  state?: object;
  /** The wording of each question that the policy says varies. */
  questions?: Record<string, object>;
  /** By default, the clock's time. */
  now?: Date;
}

const ANSWERED = [...ACTION, "exchanges", "now"];
const UNANSWERED = [...ACTION, "ask", "state", "questions", "now"];

/** Decides whether an action may go ahead, under one policy. Load it once, and share it. */
export class Gate {
  readonly #native: native.Gate;
  readonly #log: Log | undefined;

  constructor(given: object, options?: GateOptions);
  /** @internal */
  constructor(given: object | string, options?: GateOptions);
  constructor(given: object | string, options: GateOptions = {}) {
    checkOptions(options, ["log"]);
    // A `log` that is undefined, as from a variable that is not set, must not mean no log.
    if ("log" in options) {
      const log = options.log as string | URL | Log;
      this.#log = log instanceof Log ? log : new Log(log, { create: true });
    }
    this.#native = call(() => new addon.Gate(policy(given), this.#log?.native));
  }

  /** Loads a policy in JSON or YAML. */
  static fromFile(path: string | URL, options?: GateOptions): Gate {
    return new Gate(path, options);
  }

  /** Its log, for reviews, draws and labels. */
  get log(): Log {
    if (!this.#log) throw new LogError("this gate has no log; name one with the option log");
    return this.#log;
  }

  /** The operations that it can authorize. */
  get operations(): string[] {
    return this.#native.operations();
  }

  /**
   * Judges an action by calls that you have made yourself. Whatever is wrong with an exchange gives
   * a hold, not an error. With a log it blocks, so a server wants {@link authorizeAsync}.
   */
  authorize(answered: Answered): Verdict {
    return new Verdict(call(() => this.#native.authorize(...toAuthorize(answered))));
  }

  /** {@link authorize}, without blocking the event loop on the log. */
  async authorizeAsync(answered: Answered): Promise<Verdict> {
    if (!this.#log) return this.authorize(answered);
    return new Verdict(
      await callAsync(() => this.#native.authorizeAsync(...toAuthorize(answered))),
    );
  }

  /**
   * Asks the pinned models about an action, and judges it by their answers. A call that throws is
   * made again, three times in all, and then gives a hold.
   */
  async decide(unanswered: Unanswered): Promise<Verdict> {
    const asking = this.#consult(unanswered);
    await askAll(asking, unanswered.ask);
    return new Verdict(
      this.#log ? await callAsync(() => asking.finishAsync()) : call(() => asking.finish()),
    );
  }

  /** {@link decide}, for a model that answers at once. With a log it blocks. */
  decideSync(unanswered: Unanswered<Post<Body>>): Verdict {
    const asking = this.#consult(unanswered);
    askAllSync(asking, unanswered.ask);
    return new Verdict(call(() => asking.finish()));
  }

  /**
   * Wraps a function that takes one object, so that it runs only on a permit and otherwise throws
   * `Held`. The object's members are the action's subject and arguments.
   */
  guard<Input extends object, Rest extends unknown[], Output, OnHold = never>(
    operation: string | ((input: NoInfer<Input>) => string),
    options: GuardOptions<NoInfer<Input>, OnHold>,
    deed: (input: Input, ...rest: Rest) => Output,
  ): (input: Input, ...rest: Rest) => Promise<Awaited<Output> | Awaited<OnHold>> {
    if (typeof operation !== "function" && !this.operations.includes(operation)) {
      const known = this.operations.join(", ");
      throw new InputError(`no decision guards operation "${operation}"; the policy has ${known}`);
    }
    return guard((unanswered) => this.decide(unanswered), operation, options, deed);
  }

  #consult(given: Unanswered<unknown>): native.Asking {
    checkOptions(given, UNANSWERED);
    const state = "state" in given ? toJson(given.state, "state") : "{}";
    const questions = pairs(toJson, given.questions, "questions");
    const now = optional(millis, given.now, "now");
    return call(() => this.#native.consult(action(given), state, questions, now));
  }
}

function toAuthorize(given: Answered): Parameters<native.Gate["authorize"]> {
  checkOptions(given, ANSWERED);
  const { exchanges } = given;
  if (!Array.isArray(exchanges)) throw wrong(exchanges, "exchanges", "an array");
  return [action(given), Array.from(exchanges, exchange), optional(millis, given.now, "now")];
}

function exchange(given: Exchange): native.Exchange {
  if (typeof given !== "object" || given === null) throw wrong(given, "an exchange", "an object");
  const { provider, request, response, receivedAt } = given;
  return [
    text(provider, "provider"),
    bytes(request, "request"),
    bytes(response, "response"),
    typeof receivedAt === "string" ? receivedAt : millis(receivedAt, "receivedAt"),
  ];
}
