#!/usr/bin/env python3
"""Run `curbi eval` and DecGuard on random contracts and data, and print where they differ.

Usage: eval_agreement.py CURBI DECGUARD [ROUNDS [FIRST_SEED]]

Each round compares every member of `test --all`, `report -c`, `replay`, `diff` and `check`, with
each tool reading what the other wrote.
"""

import json
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

Json = dict[str, Any]

LABELS = [
    "refund",
    "Reject",
    "it's",
    "a) x",
    "ÜBER",
    "straße",
    "1",
    "2.50",
    "no",
    "x y",
    "[z]",
    "Σς",
]
WORDS = [
    "red",
    "box",
    "is late",
    "STRASSE",
    "ß",
    "é",
    "😀",
    '"q"',
    "\\",
    "not",
    "1.5",
    "\x7f",
]
GAPS = [" ", " ", " ", "  ", ". ", "! ", "?\n", "\t", "\u00a0", "\x1f", ".", " \n"]
SCALARS = [
    0,
    1,
    10,
    2,
    -3,
    1.0,
    2.5,
    1e-5,
    1e16,
    True,
    False,
    None,
    "a",
    "a b",
    "it's",
    "é\n",
    "1",
]
DISTANCES = [
    "max_tv_distance",
    "max_js_divergence",
    "max_abs_delta",
    "max_confidence_delta",
]
# What depends on the clock, or is worded freely.
FREE = {"created_at", "reason", "contract_hash", "contract_changed", "latency"}


class Maker:
    """Draws one decision, and contracts and data for it."""

    def __init__(self, seed: int) -> None:
        self.rng = random.Random(seed)
        self.kind = self.rng.choice(["choice", "choice", "noul", "score"])
        self.labels = self.rng.sample(
            LABELS, 2 if self.kind == "noul" else self.rng.randint(2, 8)
        )

    def some(self, members: Json) -> Json:
        return {key: value for key, value in members.items() if self.rng.random() < 0.6}

    def limits(self, names: str) -> Json:
        # No limit is a round number, on which the two tools' slack would differ by design.
        return self.some({name: self.rng.random() * 0.6 for name in names.split()})

    def text(self) -> str:
        parts = (
            self.rng.choice(WORDS) + self.rng.choice(GAPS)
            for _ in range(self.rng.randrange(6))
        )
        return (
            self.rng.choice(["", "", " "])
            + "".join(parts)
            + self.rng.choice(["", "end"])
        )

    def answer(self) -> dict[str, float]:
        weights = [self.rng.choice([0, 1, 1, 2, 5]) for _ in self.labels]
        weights[0] += not any(weights)
        return {
            label: w / sum(weights)
            for label, w in zip(self.labels, weights, strict=True)
        }

    def mock(self) -> Json:
        words = self.rng.sample([*WORDS, "weather", '"n":2'], 4)
        rules = [{"contains": word, "probabilities": self.answer()} for word in words]
        first = rules[0]["probabilities"]
        assert isinstance(first, dict)
        first[self.labels[0]] += self.rng.choice([0, 0.0005])
        settings = {
            "rules": rules,
            "seed": self.rng.randint(-9, 9),
            "position_bias": 0.13,
        }
        settings |= self.some({"default": self.answer(), "model_version": "v"})
        return {"provider": "mock"} | self.some(settings)

    def properties(self) -> Json:
        aliases = {
            self.labels[0]: ["other", self.labels[1]],
            self.labels[1]: [f"'{self.labels[1]}'"],
        }
        own: dict[str, Json] = {
            "label_format": self.some({"aliases": aliases, "samples": 9}),
            "irrelevant_context": self.some(
                {"insertions": 4, "fragments": ["red.", "box", " "]}
            ),
            "repeated_context": self.some({"repeats": 5, "samples": 3}),
            "whitespace": self.some({"edits": 7, "samples": 4}),
            "paraphrase": self.some(
                {"source": {"provider": "file", "path": "p.jsonl"}, "samples": 3}
            ),
        }
        if self.kind != "score":
            own["option_order"] = self.some({"samples": 7})
        if self.kind == "noul":
            rewrites = [
                {"find": word, "replace": self.rng.choice(WORDS)} for word in WORDS
            ]
            own["inversion"] = {"rewrites": rewrites, "samples": 3}
        for settings in own.values():
            settings |= self.limits(
                " ".join([*DISTANCES, "max_violation_rate", "max_flip_rate"])
            )
            settings |= self.some({"level": "warning"}) | {
                self.rng.choice(DISTANCES): 0.0123
            }
        if self.kind == "score":
            extra = {
                "direction": "decreasing",
                "deltas": [1, 0.5, 1, 1e15],
                "max_flip_rate": 0.31,
            }
            own["monotonic"] = {"field": "n", "max_level_decrease": 0.0123} | self.some(
                extra
            )
        return self.some(own) or own

    def contract(self) -> Json:
        golden = "min_accuracy min_macro_f1 max_nll max_brier max_ece min_coverage max_error_rate"
        golden += " max_abstention_rate min_selective_accuracy"
        worse = (
            "max_answer_flip_rate max_accuracy_drop max_macro_f1_drop max_ece_increase"
        )
        worse += " max_brier_increase max_nll_increase max_mean_tv_distance max_error_rate_increase"
        worse += " max_mean_confidence_shift max_segment_accuracy_drop"
        live = (
            "min_accuracy max_error_rate max_ece max_brier max_nll max_abstention_rate"
        )
        live += " max_fallback_rate"
        drift = f"{live} max_confidence_tv_distance max_accuracy_drop max_ece_increase"
        has_threshold = self.rng.random() < 0.8
        golden = golden if has_threshold else "min_accuracy max_nll"
        evaluation = {
            "probability_tolerance": 0.0001,
            "confidence_threshold": 0.5 if has_threshold else None,
        }
        member = {"choice": "options", "noul": "labels", "score": "levels"}[self.kind]
        return {
            "schema_version": "0.1",
            "decision": {"name": "d", "type": self.kind, member: self.labels},
            "backend": self.mock(),
            "backends": {"other": self.mock()},
            "evaluation": evaluation
            | {"calibration_bins": self.rng.choice([1, 3, 10, 49])},
            "requirements": self.limits(golden),
            "warnings": self.limits(golden),
            "properties": self.properties(),
            "fuzz": self.some(
                {"seed": 2**63 - 1, "text_field": "t", "max_minimize_calls": 3}
            ),
            "regression": self.limits(worse)
            | {
                "warnings": self.limits(worse),
                "segment_by": ["k", "deep"],
                "min_segment_size": 2,
            },
            "production": {"segments": ["k"]}
            | {name: self.limits(drift) for name in ("requirements", "warnings")}
            | {
                name: self.limits(live)
                for name in ("segment_requirements", "segment_warnings")
            },
        }

    def metadata(self) -> Json:
        return self.some(
            {
                "k": self.rng.choice(SCALARS),
                "deep": {"b": [self.rng.choice(SCALARS)], "a": 1},
            }
        )

    def case(self) -> Json:
        structured = self.some(
            {"t": self.text(), "n": self.rng.choice(SCALARS), "é": [1.0, {}]}
        )
        labelled = self.some(
            {"expected": self.rng.choice(self.labels), "metadata": self.metadata()}
        )
        return {
            "input": self.rng.choice([self.text(), self.text(), structured])
        } | labelled

    def record(self) -> Json:
        answer = self.answer()
        truth: Json = self.rng.choice(
            [{"outcome": self.rng.choice(self.labels)}, {"outcome_correct": True}, {}]
        )
        action = self.rng.choice(["accept", "abstain", "fallback", "human_review"])
        known: Json = {
            "input": self.text(),
            "cost": self.rng.random(),
            "latency_ms": self.rng.randrange(99),
        }
        known |= {
            "model": "m",
            "timestamp": "2027-01-02 03:04+0100",
            "metadata": self.metadata(),
        }
        known |= self.rng.choice(
            [{"action": action}, {"fallback": action == "fallback"}]
        )
        decided: Json = {
            "decision": "d",
            "probabilities": answer,
            "selected": max(answer, key=lambda k: answer[k]),
        }
        return decided | truth | self.some(known)

    def write(self, folder: Path) -> None:
        for name in ("c.json", "other.json"):
            (folder / name).write_text(json.dumps(self.contract()), "utf-8")
        rewordings = [
            {"id": f"case-{n}", "paraphrases": [self.text() + "a", "red", "red"]}
            for n in (1, 2, 2)
        ]
        files: dict[str, list[Json]] = {
            "p": rewordings,
            "cases": [self.case() for _ in range(self.rng.randint(1, 25))],
        }
        files |= {
            name: [self.record() for _ in range(self.rng.randint(1, 30))]
            for name in ("now", "then")
        }
        # `curbi eval` refuses a segment key that nothing has.
        for name in ("cases", "now", "then"):
            files[name][0] |= {"metadata": {"k": 1, "deep": {}}}
        for name, rows in files.items():
            (folder / f"{name}.jsonl").write_text(
                "\n".join(map(json.dumps, rows)), "utf-8"
            )


def differences(ours: Any, theirs: Any, path: str) -> Iterator[str]:
    if (
        isinstance(ours, dict)
        and isinstance(theirs, dict)
        and ours.keys() == theirs.keys()
    ):
        for key in ours:
            is_wording = key == "message" and (
                "kind" in ours or path.startswith("diff")
            )
            is_error = key == "error" and isinstance(ours[key], str)
            is_hash = key == "hash" and "labels" in ours
            is_timed = key.startswith("latency_") and not path.startswith("check")
            if key == "timestamp" and ours[key] and theirs[key]:
                a, b = (datetime.fromisoformat(side[key]) for side in (ours, theirs))
                yield from differences(a, b, f"{path}.{key}")
            elif not (key in FREE or is_wording or is_error or is_hash or is_timed):
                yield from differences(ours[key], theirs[key], f"{path}.{key}")
    elif (
        isinstance(ours, list) and isinstance(theirs, list) and len(ours) == len(theirs)
    ):
        for index, (a, b) in enumerate(zip(ours, theirs, strict=True)):
            yield from differences(a, b, f"{path}[{index}]")
    elif type(ours) is not type(theirs) or (
        abs(ours - theirs) > 1e-12 if type(ours) is float else ours != theirs
    ):
        yield f"{path}: curbi {ours!r:.200}, DecGuard {theirs!r:.200}"


def compare(tools: list[list[str]], folder: Path) -> Iterator[str]:
    """In each command, `{me}` is the tool that runs it and `{you}` the other."""
    for command in (
        "test c.json -d cases.jsonl --all -o a{me}.json",
        "test c.json -d cases.jsonl -b other -o b{me}.json",
        "report a{you}.json -c other.json -o c{me}.json",
        "report c{you}.json",
        "replay a{you}.json",
        "diff a{you}.json b{you}.json -c c.json",
        "check c.json -d then.jsonl -o k{me}.json",
        "check c.json -d now.jsonl --baseline k{you}.json",
    ):
        results = []
        for me, tool in enumerate(tools):
            arguments = [
                *tool,
                *command.format(me=me, you=1 - me).split(),
                "-f",
                "json",
            ]
            done = subprocess.run(
                arguments, cwd=folder, capture_output=True, text=True, check=False
            )
            document = json.loads(done.stdout.replace(f'{1 - me}.json"', '"') or "{}")
            if command.startswith("check") and document.get("baseline"):
                del document["baseline"]["hash"]
            results.append((document | {"exit": done.returncode}, done.stderr))
        (ours, our_error), (theirs, their_error) = results
        if ours["exit"] != theirs["exit"] and "nothing was reproduced" not in our_error:
            yield f"{command}: exit {ours['exit']} {our_error!r}, DecGuard {theirs['exit']} {their_error!r}"
        elif ours["exit"] != 2:
            yield from differences(ours, theirs, f"{command}: ")


def main(curbi: str, decguard: str, rounds: str = "20", first_seed: str = "0") -> int:
    tools = [[str(Path(curbi).resolve()), "eval"], [decguard]]
    differing = 0
    for seed in range(int(first_seed), int(first_seed) + int(rounds)):
        with tempfile.TemporaryDirectory() as folder:
            Maker(seed).write(Path(folder))
            found = list(compare(tools, Path(folder)))
        for difference in found[:3]:
            print(f"seed {seed}: {difference}", flush=True)
        differing += bool(found)
    print(f"{int(rounds) - differing} rounds agree, {differing} differ")
    return int(differing > 0)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) in (3, 4, 5) else __doc__)
