"""The ledger, from tasks, threads and forked workers."""

import asyncio
import fcntl
import multiprocessing
import subprocess
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from pathlib import Path
from typing import Any

import pytest
from curbi_gate import Gate, InputError, Log, LogError, ReviewRefused
from support import CURBI, NOW, REFUND, Model, action, policy

ARGUMENTS = {"cents": 2499}


@pytest.fixture
def path(tmp_path: Path) -> Path:
    return tmp_path / "verdicts.jsonl"


@pytest.fixture
def gate(path: Path) -> Gate:
    return Gate(policy(), log=path)


def test_of_many_tasks_one_gets_the_permit(gate: Gate, path: Path) -> None:
    async def race() -> Any:
        return await asyncio.gather(*(gate.authorize_async(**action(n % 10)) for n in range(100)))

    verdicts = asyncio.run(race())
    assert [verdict.entry for verdict in verdicts] == list(range(1, 101))
    assert [verdict.subject for verdict in verdicts if verdict] == [str(n) for n in range(10)]
    subprocess.run([CURBI, "log", "verify", path], check=True)


def test_the_event_loop_and_other_threads_run_while_the_log_is_busy(gate: Gate, path: Path) -> None:
    async def wait_behind_a_lock() -> None:
        with ThreadPoolExecutor() as threads, path.open() as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            blocking = threads.submit(gate.authorize, **action("A-1"))
            cancelled, task = (
                asyncio.create_task(gate.authorize_async(**action(order))) for order in "BC"
            )
            await asyncio.sleep(0.1)
            assert not blocking.done() and not task.done()
            cancelled.cancel()
        assert await task and blocking.result()

    asyncio.run(wait_behind_a_lock())


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_forked_workers_share_the_ledger(gate: Gate, path: Path) -> None:
    fork = multiprocessing.get_context("fork")
    permits = fork.SimpleQueue()

    def work() -> None:
        permits.put([n for n in range(20) if asyncio.run(gate.authorize_async(**action(n)))])

    assert gate.authorize(**action(0))
    # The log's thread is at work when the workers are forked.
    with ThreadPoolExecutor() as threads:
        busy = threads.map(lambda n: gate.authorize(**action(n)), range(100, 400))
        workers = [fork.Process(target=work, daemon=True) for _ in range(4)]
        for worker in workers:
            worker.start()
        assert all(busy)
    for worker in workers:
        worker.join(60)
        assert worker.exitcode == 0
    assert sorted(n for _ in workers for n in permits.get()) == list(range(1, 20))
    subprocess.run([CURBI, "log", "verify", path], check=True)


def test_a_person_approves_the_very_action_once(gate: Gate, path: Path) -> None:
    assert gate.authorize(**action(yes=0.8)).entry == 1
    log = Log(path)
    [hold] = log.pending()
    assert (hold.entry, hold.subject, hold.arguments, hold.now) == (1, "A-1", ARGUMENTS, NOW)
    assert (hold.reasons, hold.earlier_permit) == (["below_threshold"], None)
    with pytest.raises(ReviewRefused, match="arguments"):
        log.approve(1, REFUND, "A-1", arguments={"cents": 2500}, by="lead")

    approval = log.approve_async(1, REFUND, "A-1", arguments=ARGUMENTS, by="lead", note="Seen it")
    with pytest.raises(InputError, match="await it"):
        bool(approval)
    assert asyncio.run(approval)
    with pytest.raises(ReviewRefused, match="already"):
        log.approve(1, REFUND, "A-1", arguments=ARGUMENTS, by="lead")
    assert not gate.authorize(**action())
    assert [(it.reasons, it.earlier_permit) for it in log.pending()] == [(["repeat"], 1)]


def test_a_pending_hold_keeps_every_digit(gate: Gate) -> None:
    arguments = {"cents": Decimal("0.1000000000000000001")}
    gate.decide(REFUND, "A-1", arguments=arguments, ask=Model(0.8))
    assert gate.log.pending(limit=1)[0].arguments == arguments


def test_a_rejection_stands(gate: Gate) -> None:
    gate.authorize(**action(yes=0.8))
    gate.log.reject(1, by="lead", labels={"covered": "false"})
    assert asyncio.run(gate.log.pending_async()) == []
    assert gate.decide(REFUND, "A-1", arguments=ARGUMENTS, ask=Model()).next == "ask_person"


def test_a_sample_is_drawn_and_labelled(gate: Gate, path: Path) -> None:
    for order in range(10):
        gate.authorize(**action(order))
    drawn = gate.log.draw("covered", 3, since=NOW)
    assert [(int(it.subject) + 1, it.now) for it in drawn] == [(it.entry, NOW) for it in drawn]
    with pytest.raises(InputError, match="none of covered's options"):
        gate.log.label([(1, "covered", "perhaps")])
    gate.log.label((it.entry, it.question, "true") for it in drawn)
    assert path.read_text().count('"label":"true"') == 3


def test_a_log_that_cannot_be_used_permits_nothing(gate: Gate, path: Path) -> None:
    with pytest.raises(LogError, match="elsewhere"):
        Log(path.with_name("elsewhere"))
    with pytest.raises(LogError, match="no log"):
        Gate(policy()).log.pending()
    path.write_text("Something else\n")
    with pytest.raises(LogError):
        gate.authorize(**action())
    with pytest.raises(LogError):
        asyncio.run(gate.authorize_async(**action()))


def test_an_unset_variable_does_not_mean_no_log() -> None:
    unset: Any = None
    with pytest.raises(InputError, match="log"):
        Gate(policy(), log=unset)
