"""Hosts in both languages on one ledger in PostgreSQL. The Node package must have been built."""

import json
import os
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from threading import Timer

import postgres
import pytest
from curbi_gate import Log, ReviewRefused
from support import CURBI, REFUND, ROOT, policy

REFUNDS = 10_000
HOSTS = {
    "python": [sys.executable, str(Path(__file__).with_name("fleet_host.py"))],
    "node": ["node", str(ROOT / "bindings" / "node" / "test" / "fleet-host.ts")],
}


def race(server: postgres.Server, policy_file: Path) -> Iterator[str]:
    """Each order that is paid. The server crashes early on, and returns once both hosts have missed it."""
    reading, writing = os.pipe()
    with ExitStack() as stack, open(reading) as lines:
        hosts = []
        for command in HOSTS.values():
            arguments = [*command, str(policy_file), server.url, str(REFUNDS)]
            host = subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=writing)
            deadline = Timer(300, host.kill)
            deadline.start()
            stack.enter_context(host)
            stack.callback(host.kill)
            stack.callback(deadline.cancel)
            hosts.append(host)
        os.close(writing)
        assert {next(lines) for _ in hosts} == {f"{name} is ready\n" for name in HOSTS}
        for host in hosts:
            assert host.stdin
            host.stdin.close()

        payments, unaware = 0, set(HOSTS)
        for name, verb, order in map(str.split, lines):
            if verb == "paid":
                yield order
                payments += 1
                if payments == REFUNDS // 5:
                    server.crash()
            elif name in unaware:
                unaware.remove(name)
                if not unaware:
                    server.start()
        assert not unaware
        assert [host.wait() for host in hosts] == [0, 0]


def verify_export(url: str, folder: Path) -> None:
    script = (ROOT / "examples" / "verify_log.py").read_text()
    subprocess.run([CURBI, "keygen", "key"], cwd=folder, check=True)
    for name, *arguments in [("export", url), ("checkpoint", url, "--key", "key")]:
        with open(folder / name, "w") as file:
            subprocess.run(
                [str(CURBI), "log", name, *arguments], cwd=folder, stdout=file, check=True
            )
    verify = [sys.executable, "-c", script, "checkpoint", "key.pub", "export"]
    assert subprocess.check_output(verify, cwd=folder).endswith(b"intact\n")


def test_no_refund_is_paid_twice_through_a_crash(tmp_path: Path) -> None:
    shared = policy()
    shared["gate"][REFUND]["subject_at"] = "/state/order"
    (tmp_path / "policy.json").write_text(json.dumps(shared))
    with postgres.running() as server:
        paid = Counter(race(server, tmp_path / "policy.json"))
        assert set(paid.values()) == {1}

        # A permit that was committed as the server crashed reached nobody. A person is asked about it.
        log = Log(server.url)
        holds = log.pending()
        unpaid = {f"order-{n}" for n in range(REFUNDS)} - paid.keys()
        print(f"{len(paid)} paid, {len(unpaid)} left to a person")
        assert len(unpaid) <= 100
        assert unpaid <= {hold.subject for hold in holds if hold.earlier_permit}

        first, second = (hold.entry for hold in holds if hold.subject == "large")
        assert "large" not in paid
        assert log.approve(first, REFUND, "large", arguments={"cents": 90000}, by="lead")
        with pytest.raises(ReviewRefused, match="permitted since"):
            log.approve(second, REFUND, "large", arguments={"cents": 90000}, by="lead")
        verify_export(server.url, tmp_path)
