"""Writes a first corpus for each target, from the vectors, the example and the fixtures."""

import json
import re
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parent.parent


def body(args: dict[str, Any], side: str) -> str:
    text: str = args.get(f"{side}_bytes_utf8", json.dumps(args.get(side)))
    return text


def pipeline() -> list[str]:
    vectors = [
        vector
        for file in sorted((ROOT / "vectors").glob("*.json"))
        for vector in json.loads(file.read_bytes())["vectors"]
    ]
    policies = [json.dumps(v["policy"]) for v in vectors if v["kind"] == "route"]
    exchanges = [v["args"] for v in vectors if v["kind"] == "normalize"]
    seeds = [
        [args["provider"], policy, body(args, "request"), body(args, "response")]
        for args, policy in zip(exchanges, policies * 2, strict=False)
    ]

    policy, request, response = (
        (ROOT / f"examples/refund/{name}.json").read_text()
        for name in ("policy", "request", "sure")
    )
    policy = policy.replace("2026-10-30", "2026-12-30")
    exchange = {"provider": "fastino", "received_at": "2027-01-02T09:30:00Z"}
    exchange |= {"request": request, "response": json.loads(response)}
    line: dict[str, Any] = {
        "operation": "billing.refund",
        "subject": "A-1",
        "exchanges": [exchange],
    }
    line |= {"arguments": {"cents": 2499}, "state": {"message": "It broke."}}
    seeds += [["fastino", policy, request, response], ["", policy, json.dumps(line)]]
    return ["\0".join(seed) for seed in seeds]


def binding() -> list[str]:
    arguments = {"cents": 2.5e3, "to": {"a": [1, None, "é\n"]}}
    order = {"id": 7} | arguments
    states = {
        "/id": order,
        "/orders/1/id": {"orders": [0, order]},
        "/text/id": {"text": json.dumps(order)},
        "/a~1b/id": {},
    }
    return [
        "\0".join([pointer, "7", json.dumps(arguments), json.dumps(state)])
        for pointer, state in states.items()
    ]


def log() -> list[str]:
    texts = [file.read_text() for file in ROOT.glob("tests/log/format-*/*.jsonl")]
    seal = re.compile(r',"entries":\d+,"previous":.*')
    return [seal.sub("", text).strip() for text in texts]


def sheet() -> list[str]:
    row = {"entry": 1, "question": "refund_eligible", "label": "eligible"}
    table = "entry,question,subject,now,label\r\n1,refund_eligible,A-1,,Eligible\r\n"
    return [table, "Labels\n" + table.replace(",", ";"), json.dumps(row)]


def main() -> None:
    for target in (pipeline, binding, log, sheet):
        corpus = ROOT / "fuzz/corpus" / target.__name__
        corpus.mkdir(parents=True, exist_ok=True)
        for index, seed in enumerate(target()):
            (corpus / f"seed-{index}").write_bytes(seed.encode())


if __name__ == "__main__":
    main()
