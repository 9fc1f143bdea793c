"""Every vector, through the five functions."""

import base64
import copy
import json
import os
from pathlib import Path
from typing import Any

import pytest
from curbi_gate import CurbiError, InputError, adapter
from support import REFUND, ROOT, bodies, policy


def normalize(vector: dict[str, Any]) -> dict[str, Any]:
    given = {}
    for name, value in vector["args"].items():
        given[name.removesuffix("_utf8").removesuffix("_b64")] = (
            base64.b64decode(value) if name.endswith("_b64") else value
        )
    return {"records": getattr(adapter, f"normalize_{vector['shape']}")(**given)}


def route(vector: dict[str, Any]) -> dict[str, Any]:
    compiled, records = adapter.compile_decision_policy(vector["policy"]), vector["records"]
    result = adapter.route(compiled, "q", records, now=vector["now"])
    serial = [*vector["name"].split(":"), ""][1]
    previous = "sha256:prev" if serial.isdigit() and int(serial) % 2 else None
    receipt = adapter.decision_receipt(
        policy=compiled,
        question_id="q",
        records=records,
        result=result,
        prev_receipt_digest=previous,
    )
    actions = {it: adapter.check_action(compiled, "q", result, it) for it in vector["actions"]}
    return {"result": result, "receipt": receipt, "actions": actions}


def agrees(vector: dict[str, Any]) -> bool:
    try:
        if vector["kind"] == "policy":
            output = {"compiled": adapter.compile_decision_policy(vector["policy"])}
        else:
            output = normalize(vector) if vector["kind"] == "normalize" else route(vector)
    except CurbiError as error:
        output = {"error": str(error)}  # type: ignore[dict-item]
    # As text, so that the order of members counts.
    return json.dumps(output) == json.dumps({member: vector.get(member) for member in output})


def replay(file: Path, count: int) -> None:
    vectors = json.loads(file.read_bytes())["vectors"]
    assert len(vectors) == count
    assert [vector["name"] for vector in vectors if not agrees(vector)] == []


@pytest.mark.parametrize(("name", "count"), [("javascript", 1946), ("differences", 63)])
def test_our_vectors_replay(name: str, count: int) -> None:
    replay(ROOT / "vectors" / f"{name}.json", count)


@pytest.mark.skipif(
    "CURBI_REFERENCE_DATA" not in os.environ,
    reason="Curbi's 1,793 vectors are not in this repository: set CURBI_REFERENCE_DATA",
)
def test_curbis_vectors_replay() -> None:
    replay(Path(os.environ["CURBI_REFERENCE_DATA"], "vectors", "published.json"), 1793)


def test_a_result_serves_only_as_it_was_routed() -> None:
    compiled, (request, response) = adapter.compile_decision_policy(policy()), bodies(yes=0.8)
    records = adapter.normalize_systemone(
        provider="compatible:own", request_bytes=request, response_bytes=response
    )
    result = adapter.route(compiled, "covered", records)
    [finding] = adapter.check_action(compiled, "covered", result, REFUND)
    assert finding["rule"] == "decision:not_acted"

    laxer = adapter.compile_decision_policy(policy(act_at=0.7))
    foreign = [adapter.route(laxer, "covered", records), copy.deepcopy(result), result]
    result.update(outcome="act", reasons=[])
    for other in foreign:
        with pytest.raises(InputError, match="result was not routed for decision covered"):
            adapter.check_action(compiled, "covered", other, REFUND)


def test_nan_is_an_error() -> None:
    with pytest.raises(InputError, match="not a finite number"):
        adapter.compile_decision_policy(policy(note=float("nan")))
    with pytest.raises(InputError, match="now must be a number"):
        adapter.route(policy(), "covered", [], now=float("nan"))
