"""Times the package beside what Python needs merely to parse and hash the two bodies.

    python benches/speed.py DIR

DIR has a folder for each workload, with policy.json, request.json and response.json. Each figure is
the least of many short rounds, interleaved.
"""

import asyncio
import hashlib
import json
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from curbi_gate import Exchange, Gate, adapter

QUESTION, OPERATION = "refund_eligible", "billing.refund"
NOW = datetime(2027, 1, 2, tzinfo=timezone.utc)
TASKS, VERDICTS_EACH = 100, 20


class Workload:
    def __init__(self, folder: Path) -> None:
        self.bodies = [(folder / f"{name}.json").read_bytes() for name in ["request", "response"]]
        self.policy = json.loads((folder / "policy.json").read_bytes())
        self.provider = self.policy["decisions"][QUESTION]["pin"][0]["provider"]
        questions = json.loads(self.bodies[0])["questions"]
        self.normalize: Callable[..., Any] = adapter.normalize_systemone
        if isinstance(questions, list):
            questions = {question.pop("name"): question for question in questions}
            self.normalize = adapter.normalize_decisions
        self.policy["questions"] = {QUESTION: questions[QUESTION]}
        self.policy["gate"] = {OPERATION: {"requires": [QUESTION], "subject_at": "unchecked"}}
        self.gate, self.compiled = Gate(self.policy), adapter.compile_decision_policy(self.policy)

    def exchanges(self) -> list[Exchange]:
        return [Exchange(self.provider, self.bodies[0], self.bodies[1], NOW)]

    def parse_and_hash(self) -> None:
        for body in self.bodies:
            json.loads(body)
            hashlib.sha256(body).digest()

    def authorize(self) -> None:
        assert self.gate.authorize(OPERATION, "A-1", self.exchanges(), now=NOW)

    def five_functions(self) -> None:
        policy, (request, response) = self.compiled, self.bodies
        records = self.normalize(
            provider=self.provider, request_bytes=request, response_bytes=response
        )
        result = adapter.route(policy, QUESTION, records, now=NOW.timestamp() * 1000)
        adapter.decision_receipt(
            policy=policy, question_id=QUESTION, records=records, result=result
        )
        assert not adapter.check_action(policy, QUESTION, result, OPERATION)

    async def logged(self, log: Path) -> tuple[float, float]:
        """Verdicts a second, and the microseconds of processor time in each."""
        gate = Gate(self.policy, log=log)

        async def task(number: int) -> None:
            for order in range(number * VERDICTS_EACH, (number + 1) * VERDICTS_EACH):
                assert await gate.authorize_async(OPERATION, order, self.exchanges(), now=NOW)

        started, used = time.perf_counter(), time.process_time()
        await asyncio.gather(*map(task, range(TASKS)))
        count = TASKS * VERDICTS_EACH
        return count / (time.perf_counter() - started), (time.process_time() - used) / count * 1e6


def least_micros(*jobs: Callable[[], None]) -> list[float]:
    rounds = [[timeit.timeit(job, number=5) / 5 * 1e6 for job in jobs] for _ in range(200)]
    return [min(times) for times in zip(*rounds, strict=True)]


def main() -> None:
    for folder in sorted(Path(sys.argv[1]).iterdir()):
        it = Workload(folder)
        base, gate, five = least_micros(it.parse_and_hash, it.authorize, it.five_functions)
        with tempfile.TemporaryDirectory() as logs:
            rate, used = max(asyncio.run(it.logged(Path(logs, name))) for name in "abc")
        print(
            f"{folder.name}: parse and hash {base:.1f} µs, gate {gate:.1f} µs ({gate / base:.2f}),",
            f"adapter {five:.1f} µs ({five / base:.2f}), logged {rate:.0f}/s at {used:.0f} µs",
        )


if __name__ == "__main__":
    main()
