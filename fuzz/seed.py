"""Writes a first corpus for the `pipeline` target, from the vectors and the example."""

import json
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parent.parent
CORPUS = ROOT / "fuzz/corpus/pipeline"


def body(args: dict[str, Any], side: str) -> str:
    text: str = args.get(f"{side}_bytes_utf8", json.dumps(args.get(side)))
    return text


def main() -> None:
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
    line = {"operation": "billing.refund", "subject": "A-1", "exchanges": [exchange]}
    seeds += [["fastino", policy, request, response], ["", policy, json.dumps(line)]]

    CORPUS.mkdir(parents=True, exist_ok=True)
    for index, seed in enumerate(seeds):
        (CORPUS / f"seed-{index}").write_bytes("\0".join(seed).encode())


if __name__ == "__main__":
    main()
