// Builds the addon with Cargo, and puts it in dist. Arguments go to Cargo: `--profile dev` is quicker.

import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, rmSync } from "node:fs";

const given = process.argv.slice(2);
const messages = execFileSync(
  "cargo",
  ["build", "--message-format=json-render-diagnostics", ...(given.length ? given : ["--release"])],
  { encoding: "utf8", maxBuffer: 1 << 26, stdio: ["ignore", "pipe", "inherit"] },
);
const addon = messages
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line))
  .findLast((message) => message.target?.name === "curbi_gate_node");

rmSync("dist", { recursive: true, force: true });
mkdirSync("dist");
copyFileSync(addon.filenames[0], "dist/addon.node");
