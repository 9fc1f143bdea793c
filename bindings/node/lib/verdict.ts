import type { Report } from "./native.js";

/** What to do now. */
export type Next = "proceed" | "ask_again" | "refuse" | "ask_person" | "ask_model";

/** What one guard found. */
export interface Decision {
  question: string;
  outcome: "act" | "escalate" | "hand_off" | "deny";
  selected: string | null;
  reasons: string[];
  next_model: string | null;
  findings: { rule: string; why: string }[];
  receipt: { receipt_digest: string; [member: string]: unknown };
}

/** A verdict as `curbi check --json` prints it. */
export interface Reply {
  operation: string;
  subject: string;
  permitted: boolean;
  next: Next;
  decisions: Decision[];
  explanation: string;
  error: string | null;
  entry: number | null;
  [member: string]: unknown;
}

/** A permit or a hold. Like any object it is truthy, so test `permitted`. */
export class Verdict {
  /** Whether the action may go ahead. */
  readonly permitted: boolean;
  readonly next: Next;
  /** Why it was held, such as `below_threshold`. */
  readonly reasons: readonly string[];
  readonly #report: Report;

  /** @internal */
  constructor(report: Report) {
    this.permitted = report.next === "proceed";
    this.next = report.next;
    this.reasons = report.reasons;
    this.#report = report;
  }

  get operation(): string {
    return this.toJSON().operation;
  }

  get subject(): string {
    return this.toJSON().subject;
  }

  /** One sentence with the numbers. Its wording may change. */
  get explanation(): string {
    return this.toJSON().explanation;
  }

  /** Its number in the log, by which a hold is reviewed. */
  get entry(): number | null {
    return this.toJSON().entry;
  }

  /** The last moment at which its answers are fresh. Act before then, or ask again. */
  get freshUntil(): Date {
    return new Date(Math.round(this.#report.freshUntil));
  }

  /** All of it, receipts included. */
  toJSON(): Reply {
    return JSON.parse(this.#report.reply);
  }

  toString(): string {
    return this.explanation;
  }
}
