import { addon, call, callAsync } from "./native.js";
import * as values from "./values.js";

/** A mistake, and how to mend it. A gate does not load a policy that has an error. */
export interface Lint {
  severity: "error" | "warning";
  message: string;
}

interface Options {
  /** Dates the calibrations. By default, the clock's time. */
  now?: Date;
}

/** Finds the mistakes in a policy or its file, errors first. */
export function lint(policy: object | string, options: Options = {}): Lint[] {
  return JSON.parse(call(() => addon.lint(values.policy(policy), now(options))));
}

/** {@link lint}, on another thread. */
export async function lintAsync(policy: object | string, options: Options = {}): Promise<Lint[]> {
  return JSON.parse(await callAsync(() => addon.lintAsync(values.policy(policy), now(options))));
}

function now(options: Options): number | undefined {
  values.checkOptions(options, ["now"]);
  return values.optional(values.millis, options.now, "now");
}
