// Runs what docs/node.md shows.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type TestContext, test } from "node:test";
import { promisify } from "node:util";
import { generateText, stepCountIs } from "ai";
import { MockLanguageModelV4 } from "ai/test";
import { folder, ROOT, vendor } from "./support.ts";

const run = promisify(execFile);
const page = readFileSync(join(ROOT, "docs/node.md"), "utf8");
/** A file's name and text, and what it prints if the page shows that. */
const FILE = /```\w+\n(?:#|\/\/) (\S+)\n(.*?)```(?:\n\n```text\n(.*?)```)?/gs;
const files = Array.from(page.matchAll(FILE), ([, name = "", text = "", output = ""]) => {
  return { name, text, output };
});
const scripts = files.filter(({ name }) => name.endsWith(".ts"));

/** Moves into a folder with the page's files. It is in the package, so that their imports resolve. */
async function enterFolder(t: TestContext): Promise<void> {
  const { url } = await vendor(t);
  Object.assign(process.env, { TYPESAFE_BASE_URL: url, TYPESAFE_API_KEY: "test" });
  t.after(() => process.chdir(import.meta.dirname));
  process.chdir(folder(t, join(import.meta.dirname, "..")));
  for (const { name, text } of files) writeFileSync(name, text);
}

test("each script passes tsc, and prints what the page shows", async (t) => {
  assert.equal(files.length, page.match(/```(ts|yaml)/g)?.length);
  await enterFolder(t);
  writeFileSync("tsconfig.json", '{"extends": "../test/tsconfig.json", "include": ["."]}');
  await run("../node_modules/.bin/tsc").catch((error) => assert.fail(error.stdout));
  for (const { name, output } of scripts) {
    assert.equal((await run(process.execPath, [name])).stdout, output);
  }
});

test("a hold reaches Vercel's agent as its explanation", async (t) => {
  await enterFolder(t);
  const { tools } = await import(join(process.cwd(), "tools.ts"));
  const content = ["A-1", "B-2"].map((orderId) => ({
    type: "tool-call" as const,
    toolCallId: orderId,
    toolName: "refund",
    input: JSON.stringify({ orderId, cents: 2499 }),
  }));
  const usage = { inputTokens: {}, outputTokens: {} } as never;
  const finishReason = { unified: "tool-calls", raw: undefined } as const;
  const model = new MockLanguageModelV4({
    doGenerate: [content, []].map((content) => ({ content, finishReason, usage, warnings: [] })),
  });
  await generateText({ model, tools, prompt: "Refund them", stopWhen: stepCountIs(2) });

  const told = JSON.stringify(model.doGenerateCalls[1]?.prompt.at(-1));
  assert.match(told, /Paid 2499 cents for A-1/);
  assert.match(told, /billing.refund was not done: true at 0.8, needs 0.92: ask a person/);
  assert.doesNotMatch(told, /Paid 2499 cents for B-2/);
});
