"""A host that tries to pay every refund, and prints each payment and each outage."""

import asyncio
import sys

from curbi_gate import Gate, LogError, Request

policy, url, count = sys.argv[1:]
gate = Gate.from_file(policy, log=url)
refunds = iter([*((f"order-{n}", 2499) for n in range(int(count))), ("large", 90000)])


async def ask(request: Request) -> str:
    return request.answer("own-1", {"covered": {"true": 0.97, "false": 0.03}})


def say(line: str) -> None:
    print(f"python {line}\n", end="", flush=True)


@gate.guard("billing.refund", subject="order", ask=ask, on_hold=str)
async def refund(order: str, cents: int) -> None:
    say(f"paid {order}")


async def work() -> None:
    for order, cents in refunds:
        while True:
            try:
                await refund(order, cents)
                break
            except LogError:
                say("saw outage")
                await asyncio.sleep(0.2)


async def main() -> None:
    say("is ready")
    sys.stdin.read()
    await asyncio.gather(*(work() for _ in range(50)))


asyncio.run(main())
