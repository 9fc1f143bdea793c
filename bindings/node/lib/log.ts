import { parseExactly } from "./json.js";
import type * as native from "./native.js";
import { addon, call, callAsync } from "./native.js";
import {
  ACTION,
  type Action,
  action,
  checkOptions,
  count,
  location,
  millis,
  optional,
  pairs,
  text,
} from "./values.js";
import { Verdict } from "./verdict.js";

/** A hold that awaits a person. */
export interface PendingHold {
  entry: number;
  operation: string;
  subject: string;
  /** Only those that the policy discloses. */
  arguments: Record<string, unknown>;
  now: Date;
  reasons: string[];
  explanation: string;
  /** The entry under which the same thing was permitted before, and so may have been done. */
  earlierPermit: number | null;
  /** The entry under which a person has rejected the same thing. */
  earlierRejection: number | null;
}

/** Who reviews a hold, and what they add. Who may review is your business. */
export interface Review {
  by: string;
  note?: string;
  /** The right option for any of the hold's questions. */
  labels?: Record<string, string>;
}

/** A verdict to label. It leaves out the model's answer, which would sway whoever labels. */
export interface Drawn {
  entry: number;
  question: string;
  subject: string;
  now: Date;
}

/** The right option for one verdict's question. */
export interface Label {
  entry: number;
  question: string;
  label: string;
}

/** A hold as `curbi log pending --json` prints it. */
type Summary = Omit<PendingHold, "earlierPermit" | "earlierRejection"> & {
  next: string;
  earlier_permit: number | null;
  earlier_rejection: number | null;
};

const REVIEW = ["by", "note", "labels"];

/** A log of verdicts. `gate.log` is a gate's own. */
export class Log {
  /** @internal */
  readonly native: native.Log;

  /** Opens the log at a path or a `postgres://` URL. It must exist, unless `create` is set. */
  constructor(at: string | URL, options: { create?: boolean } = {}) {
    checkOptions(options, ["create"]);
    this.native = call(() => new addon.Log(location(at, "log"), options.create === true));
  }

  /** The `ask_person` holds that have no review, oldest first. */
  async pending(options: { limit?: number } = {}): Promise<PendingHold[]> {
    checkOptions(options, ["limit"]);
    const holds = await callAsync(() =>
      this.native.pending(optional(count, options.limit, "limit")),
    );
    return rows<Summary>(holds).map(({ next: _, earlier_permit, earlier_rejection, ...hold }) => ({
      ...hold,
      earlierPermit: earlier_permit,
      earlierRejection: earlier_rejection,
    }));
  }

  /**
   * Records that a person approves the hold at `entry`, and gives the one permit for it.
   *
   * Name the action that you are about to carry out. It throws `ReviewRefused` if that is not the
   * one that was held, or the hold has a review, or the same thing has been decided since.
   */
  async approve(entry: number, options: Action & Review): Promise<Verdict> {
    checkOptions(options, [...ACTION, ...REVIEW]);
    const approve = () => this.native.approve(action(options), review(entry, options));
    return new Verdict(await callAsync(approve));
  }

  /** Records that a person rejects the hold. From then on only a person can permit the same. */
  async reject(entry: number, options: Review): Promise<void> {
    checkOptions(options, REVIEW);
    await callAsync(() => this.native.reject(review(entry, options)));
  }

  /** Records a random sample to be labelled: by default, of the verdicts since the last one. */
  async draw(options: { question: string; size: number; since?: Date }): Promise<Drawn[]> {
    checkOptions(options, ["question", "size", "since"]);
    const [question, size] = [text(options.question, "question"), count(options.size, "size")];
    const since = optional(millis, options.since, "since");
    const sheet = await callAsync(() => this.native.draw(question, size, since));
    return rows<Drawn>(sheet).map(({ entry, subject, now }) => ({ entry, question, subject, now }));
  }

  /** Stores all of the labels, or none. */
  async label(labels: readonly Label[]): Promise<void> {
    const row = ({ entry, question, label }: Label): [number, string, string] => [
      count(entry, "entry"),
      text(question, "question"),
      text(label, "label"),
    ];
    await callAsync(() => this.native.label(labels.map(row)));
  }
}

function review(entry: number, { by, note, labels }: Review): native.Review {
  return {
    entry: count(entry, "entry"),
    by: text(by, "by"),
    note: optional(text, note, "note"),
    labels: pairs(text, labels, "labels"),
  };
}

function rows<Row extends object>(json: string): (Row & { now: Date })[] {
  const all = parseExactly(json) as (Row & { now: string })[];
  return all.map((row) => ({ ...row, now: new Date(row.now) }));
}
