# The module checks whatever it takes as `object`. The public functions say what each should be.

from datetime import datetime
from typing import Any, TypeAlias, final

from typing_extensions import Self

from ._asking import Body
from ._verdict import Report

@final
class Exchange:
    """One call to a model: who was asked, the raw request and response, and when that arrived."""

    def __new__(
        cls, provider: str, request: Body, response: Body, received_at: datetime | str
    ) -> Self: ...

@final
class Request:
    """A call to make: post `body` to `provider` as application/json, unchanged."""

    @property
    def provider(self) -> str: ...
    @property
    def model(self) -> str: ...
    @property
    def body(self) -> bytes: ...
    @property
    def state(self) -> dict[str, Any]:
        """What the model is to read: the host's state, with the subject and the arguments."""
    def answer(self, model: str, probabilities: dict[str, dict[str, float]]) -> str:
        """Writes the response of a model of your own, from each question's options' probabilities."""

@final
class Gate:
    def __new__(cls, policy: object, log: Log | None) -> Self: ...
    def operations(self) -> list[str]: ...
    def authorize(
        self, operation: object, subject: object, arguments: object, exchanges: object, now: object
    ) -> Judged: ...
    def consult(
        self,
        operation: object,
        subject: object,
        arguments: object,
        state: object,
        questions: object,
        now: object,
    ) -> Asking: ...

@final
class Asking:
    def request(self) -> Request | None: ...
    def add_response(self, response: object) -> None: ...
    def add_failure(self, error: str) -> None: ...
    def finish(self) -> Judged: ...

@final
class Judged:
    def wait(self) -> Report: ...

_Reviewer: TypeAlias = tuple[object, object, object]

@final
class Log:
    def __new__(cls, location: object, may_start: bool) -> Self: ...
    def pending(self, limit: object) -> str: ...
    def approve(
        self,
        entry: object,
        operation: object,
        subject: object,
        arguments: object,
        reviewer: _Reviewer,
    ) -> Report: ...
    def reject(self, entry: object, reviewer: _Reviewer) -> None: ...
    def draw(self, question: object, size: object, since: object) -> str: ...
    def label(self, labels: object) -> None: ...

@final
class Routing: ...

def wait_for_all(verdicts: list[Judged]) -> list[Report | Exception]: ...
def before_fork() -> None: ...
def after_fork() -> None: ...
def lint(policy: object, now: object) -> str: ...
def check_plain(value: object, name: str) -> None: ...
def compile(policy: object) -> str: ...
def normalize(
    shape: str,
    provider: object,
    request: tuple[object, object],
    response: tuple[object, object],
    received_at: object,
) -> str: ...
def route(
    policy: object, question: object, records: object, now: object
) -> tuple[str, Routing]: ...
def receipt(
    policy: object,
    question: object,
    records: object,
    result: object,
    routed: Routing | None,
    previous: object,
) -> str: ...
def check_action(
    policy: object, question: object, result: object, routed: Routing | None, operation: object
) -> str: ...
