"""Runs what docs/python.md shows, and the guard inside agent frameworks."""

import asyncio
import re
import runpy
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import agents
import pydantic_ai
import pytest
from agents.testing import ScriptedModel, assistant_message, function_call
from conftest import Vendor
from curbi_gate import Gate
from mcp.server.mcpserver import Context, MCPServer
from pydantic_ai.messages import ModelMessage, ModelResponse, TextPart, ToolCallPart, ToolReturnPart
from pydantic_ai.models.function import FunctionModel
from support import REFUND, ROOT, Model, policy

PAGE = (ROOT / "docs" / "python.md").read_text()
# A file's name and text, and what it prints if the page shows that.
FILES = re.findall(
    r"```\w+\n# (\S+)\n([^`]*(?:`[^`]+`[^`]*)*)```(?:\n\n```text\n([^`]*)```)?", PAGE
)
TOLD = {
    "A-1": "Paid 2499 cents for A-1",
    "B-2": "billing.refund was not done: true at 0.8, needs 0.92: ask a person",
}

agents.set_tracing_disabled(True)


@pytest.fixture
def folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch, vendor: Vendor) -> Iterator[None]:
    for name, text, _ in FILES:
        (tmp_path / name).write_text(text)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield
    sys.modules.pop("shop", None)


@pytest.mark.usefixtures("folder")
def test_each_script_prints_what_the_page_shows(capsys: pytest.CaptureFixture[str]) -> None:
    assert len(FILES) == PAGE.count("```python") + PAGE.count("```yaml") > 0
    for name, _, output in FILES:
        if name.endswith(".py"):
            runpy.run_path(name)
            assert capsys.readouterr().out == output


def test_the_example_runs() -> None:
    printed = subprocess.check_output([sys.executable, ROOT / "examples" / "host.py"], text=True)
    assert re.findall(r"^\w+ \S+", printed, re.MULTILINE) == ["pay A-1:", "hold A-1:", "hold B-2:"]


def told_by_pydantic(agent: Any, order_id: str) -> str:
    """What the tool's call gives the agent's model."""

    def model(messages: list[ModelMessage], _: object) -> ModelResponse:
        if isinstance(last := messages[-1].parts[-1], ToolReturnPart):
            return ModelResponse([TextPart(last.model_response_str())])
        return ModelResponse([ToolCallPart("refund", {"order_id": order_id, "cents": 2499})])

    return str(asyncio.run(agent.run("Refund it", model=FunctionModel(model))).output)


def told_by_openai(agent: Any, order_id: str) -> str:
    call = function_call("refund", {"order_id": order_id, "cents": 2499}, call_id="1")
    model = ScriptedModel([[call], [assistant_message("Done")]])
    result = asyncio.run(agents.Runner.run(agent.clone(model=model), "Refund it"))
    items: list[Any] = result.to_input_list()
    return str(next(item["output"] for item in items if "output" in item))


@pytest.mark.usefixtures("folder")
@pytest.mark.parametrize(
    ("name", "told"), [("pydantic", told_by_pydantic), ("openai", told_by_openai)]
)
def test_a_hold_reaches_the_agent_as_its_explanation(name: str, told: Any) -> None:
    agent = runpy.run_path("support.py")[f"with_{name}"]
    assert {order_id: told(agent, order_id) for order_id in TOLD} == TOLD


def test_a_frameworks_context_reaches_the_tool_and_not_the_model() -> None:
    model = Model()
    guard = Gate(policy()).guard(REFUND, subject="order_id", ask=model)

    @guard
    def for_pydantic(context: pydantic_ai.RunContext[None], order_id: str, cents: int) -> str:
        return type(context).__name__

    @guard
    def for_openai(context: agents.RunContextWrapper[None], order_id: str, cents: int) -> str:
        return type(context).__name__

    @guard
    def for_mcp(context: Context[Any, Any], order_id: str, cents: int) -> str:
        return type(context).__name__

    agent = pydantic_ai.Agent(tools=[pydantic_ai.Tool(for_pydantic, name="refund")])
    assert told_by_pydantic(agent, "A-1") == "RunContext"
    tool = agents.function_tool(for_openai, name_override="refund")
    assert told_by_openai(agents.Agent(name="Support", tools=[tool]), "A-1") == "ToolContext"
    server = MCPServer("Support")
    server.add_tool(for_mcp)
    reply = asyncio.run(server.call_tool("for_mcp", {"order_id": "A-1", "cents": 2499}))
    assert "Context" in str(reply)
    assert [it.state for it in model.requests] == [{"order_id": "A-1", "cents": 2499}] * 3
