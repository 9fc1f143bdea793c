import type { Verdict } from "./verdict.js";

/** The base of the package's errors. None is ever a permit. */
export class CurbiError extends Error {
  override name = "CurbiError";
}

/** The policy cannot be read or used. The message says how to mend it. */
export class PolicyError extends CurbiError {
  override name = "PolicyError";
}

/** A value that cannot be judged as it is, such as an unknown operation or `undefined`. */
export class InputError extends CurbiError {
  override name = "InputError";
}

/** The log cannot be read or written, so nothing is permitted. */
export class LogError extends CurbiError {
  override name = "LogError";
}

/** The hold cannot be reviewed so: it has a review already, say, or is for another action. */
export class ReviewRefused extends CurbiError {
  override name = "ReviewRefused";
}

/** A guarded function did not run. The message explains it, to a person or an agent. */
export class Held extends CurbiError {
  override name = "Held";

  constructor(readonly verdict: Verdict) {
    super(`${verdict.operation} was not done: ${verdict.explanation}`);
  }
}
