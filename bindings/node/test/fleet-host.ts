// A host that tries to pay every refund, and prints each payment and each outage. The Python
// package's test_fleet.py races it against its own.

import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { Gate, LogError, type Request } from "curbi-gate";

const [policy = "", url = "", count] = process.argv.slice(2);
const gate = Gate.fromFile(policy, { log: url });
const small = Array.from({ length: Number(count) }, (_, n) => ({
  order: `order-${n}`,
  cents: 2499,
}));
const refunds = [...small, { order: "large", cents: 90000 }].values();

const ask = (request: Request) => request.answer("own-1", { covered: { true: 0.97, false: 0.03 } });
const refund = gate.guard(
  "billing.refund",
  { subject: "order", ask, onHold: String },
  ({ order }: { order: string; cents: number }) => console.log(`node paid ${order}`),
);

async function work(): Promise<void> {
  for (const next of refunds) {
    for (;;) {
      try {
        await refund(next);
        break;
      } catch (error) {
        if (!(error instanceof LogError)) throw error;
        console.log("node saw outage");
        await setTimeout(200);
      }
    }
  }
}

console.log("node is ready");
await text(process.stdin);
await Promise.all(Array.from({ length: 50 }, work));
