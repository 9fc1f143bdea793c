// `ask` through the vendors' own SDKs, which this package does not depend on.

import type { Post } from "./asking.js";
import { InputError } from "./errors.js";
import { parseExactly } from "./json.js";
import { checkOptions } from "./values.js";

type Create = (body: never) => { asResponse(): Promise<{ arrayBuffer(): Promise<ArrayBuffer> }> };

interface Options {
  /** The label that the policy pins, if the client points at another server. */
  provider?: string;
}

/** Asks through a `TypeSafeClient`. */
export function typesafe(client: { systemOne: Create }, options: Options = {}): Post {
  return through((body) => client.systemOne(body), { provider: "typesafe", ...options });
}

/** Asks through an `OpenAI` client. */
export function openai(client: { decisions: { create: Create } }, options: Options = {}): Post {
  return through((body) => client.decisions.create(body), { provider: "openai", ...options });
}

/** The SDK writes the body anew, and the model must read the number that the gate judges. */
function refuseToRound(): never {
  throw new InputError("the SDK cannot send an integer past 2^53; pass it as a string");
}

function through(create: Create, options: Options): Post {
  checkOptions(options, ["provider"]);
  return (request) => {
    if (request.provider !== options.provider) {
      throw new InputError(
        `the policy asks ${request.provider}, and this client is for ${options.provider}; ` +
          "give ask an object, with a function for each provider",
      );
    }
    return create(parseExactly(request.body, refuseToRound) as never).asResponse();
  };
}
