// Makes the calls that the gate wants, through the host's `ask`.

import { CurbiError, InputError } from "./errors.js";
import { parseExactly, toJson } from "./json.js";
import type * as native from "./native.js";
import { call } from "./native.js";
import { type Body, bytes, text } from "./values.js";

/** Posts a request, and gives the response's body, or `fetch`'s response, whatever its status. */
export type Post<Posted = Awaitable<Body | { arrayBuffer(): Promise<ArrayBuffer> }>> = (
  request: Request,
) => Posted;

/** A function that posts, or one for each provider. */
export type Ask<P = Post> = P | Readonly<Record<string, P>>;

export type Awaitable<T> = T | PromiseLike<T>;

/** A call to make: post `body` to `provider` as `application/json`, unchanged. */
export class Request {
  readonly provider: string;
  /** The model that is asked. The body names it too. */
  readonly model: string;
  readonly #native: native.Request;

  /** @internal */
  constructor(request: native.Request) {
    this.provider = request.provider;
    this.model = request.model;
    this.#native = request;
  }

  /** The JSON to post. */
  get body(): string {
    return this.#native.body;
  }

  /** What the model is to read: your state, with the subject and the arguments. */
  get state(): Record<string, unknown> {
    return parseExactly(this.#native.state) as Record<string, unknown>;
  }

  /** Writes the response of a model of your own, from each question's options' probabilities. */
  answer(model: string, probabilities: Record<string, Record<string, number>>): string {
    const given = toJson(probabilities, "probabilities");
    return call(() => this.#native.answer(text(model, "model"), given));
  }
}

export async function askAll(asking: native.Asking, ask: Ask): Promise<void> {
  for (const [post, request] of calls(asking, ask)) {
    try {
      const posted = await post(request);
      const isResponse = typeof posted === "object" && "arrayBuffer" in Object(posted);
      addResponse(asking, isResponse ? await (posted as Response).arrayBuffer() : posted);
    } catch (error) {
      addFailure(asking, error);
    }
  }
}

export function askAllSync(asking: native.Asking, ask: Ask<Post<Body>>): void {
  for (const [post, request] of calls(asking, ask)) {
    try {
      const posted: unknown = post(request);
      if (posted instanceof Promise) {
        posted.catch(() => {});
        throw new InputError("ask is async, so use decide");
      }
      addResponse(asking, posted);
    } catch (error) {
      addFailure(asking, error);
    }
  }
}

function* calls<T>(asking: native.Asking, ask: Ask<Post<T>>): Generator<[Post<T>, Request]> {
  for (let request = asking.request(); request; request = asking.request()) {
    const post = typeof ask === "function" ? ask : ask?.[request.provider];
    if (typeof post !== "function") {
      throw new InputError(`ask has no function that posts to ${request.provider}`);
    }
    yield [post, new Request(request)];
  }
}

function addResponse(asking: native.Asking, response: unknown): void {
  call(() => asking.addResponse(bytes(response, "what ask returns")));
}

/** A failed call is for the gate to judge. One of our own errors is a mistake in the host. */
function addFailure(asking: native.Asking, error: unknown): void {
  if (error instanceof CurbiError) throw error;
  const cause = error instanceof Error && error.cause ? ` (${error.cause})` : "";
  call(() => asking.addFailure(`${String(error)}${cause}`));
}
