"""A guard round a function: its call's own arguments are the action's."""

import inspect
from collections.abc import Callable, Collection
from copy import deepcopy
from functools import wraps
from inspect import BoundArguments, Parameter
from typing import TYPE_CHECKING, Any

from . import _native
from ._asking import Ask, is_async, settled
from ._errors import Held, InputError
from ._verdict import Verdict

if TYPE_CHECKING:
    from ._gate import Gate

# What agent frameworks hand to a tool beside its arguments, by package and class.
_CONTEXTS = {
    ("agents", "RunContextWrapper"),
    ("mcp", "Context"),
    ("pydantic_ai", "RunContext"),
}


class Guard:
    """`parts` has the `operation`, `subject`, `state` and `questions` that `Gate.guard` was given."""

    def __init__(
        self,
        gate: "Gate",
        function: Callable[..., Any],
        parts: dict[str, Any],
        ask: Ask,
        skip: Collection[str],
        on_hold: Callable[..., Any] | None,
    ) -> None:
        self._gate, self._function, self._ask, self._on_hold = gate, function, ask, on_hold
        self._signature = inspect.signature(function)
        self._skip = {skip} if isinstance(skip, str) else set(skip)
        self._subject = parts["subject"] if isinstance(parts["subject"], str) else None
        self._fixed = {name: part for name, part in parts.items() if not callable(part)}
        self._callbacks = {name: self._fed(part) for name, part in parts.items() if callable(part)}

        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise InputError("a generator cannot be guarded: it would act long after its permit")
        parameters = self._signature.parameters
        if not any(it.kind is Parameter.VAR_KEYWORD for it in parameters.values()):
            for name in sorted({*self._skip, self._subject} - {*parameters, None}, key=str):
                raise InputError(f"the function has no parameter {name}: it has {self._signature}")

    def wrapper(self) -> Callable[..., Any]:
        def blocking(*args: Any, **kwargs: Any) -> Any:
            call, action = self._prepare(args, kwargs)
            for name, callback in self._callbacks.items():
                action[name] = settled(callback(self._copy(call)), name)
            return self._conclude(self._gate.decide(**action, ask=self._ask), call)

        async def awaiting(*args: Any, **kwargs: Any) -> Any:
            call, action = self._prepare(args, kwargs)
            for name, callback in self._callbacks.items():
                action[name] = await _awaited(callback(self._copy(call)))
            verdict = await self._gate.decide_async(**action, ask=self._ask)
            return await _awaited(self._conclude(verdict, call))

        return wraps(self._function)(awaiting if is_async(self._function) else blocking)

    def _prepare(self, args: Any, kwargs: Any) -> tuple[BoundArguments, dict[str, Any]]:
        """The call as it will be made, and the action that is judged."""
        call = self._signature.bind(*args, **kwargs)
        call.apply_defaults()
        for name, value in self._checked(call).items():
            try:
                _native.check_plain(value, name)
            except InputError as error:
                raise InputError(f"{error}; pass plain data, or name {name} in skip=") from None
        # Nobody else has this copy, so nothing can change it while the models are asked.
        call = self._copy(call)
        arguments = self._checked(call)
        action = self._fixed | {"arguments": arguments}
        if self._subject is not None:
            action["subject"] = self._named(call).get(self._subject)
            arguments.pop(self._subject, None)
        return call, action

    def _conclude(self, verdict: Verdict, call: BoundArguments) -> Any:
        if verdict.permitted:
            return self._function(*call.args, **call.kwargs)
        if self._on_hold is None:
            raise Held(verdict)
        return self._on_hold(Held(verdict))

    def _named(self, call: BoundArguments) -> dict[str, Any]:
        """Every argument by its name. Those in `**kwargs` have their own, so limits apply to them."""
        named: dict[str, Any] = {}
        for name, value in call.arguments.items():
            if not self._gathers_keywords(name):
                named[name] = value
            elif name not in self._skip:
                for twice in named.keys() & value.keys():
                    raise InputError(f"two arguments are named {twice}")
                named |= value
        return named

    def _checked(self, call: BoundArguments) -> dict[str, Any]:
        return {name: it for name, it in self._named(call).items() if self._is_checked(name, it)}

    def _copy(self, call: BoundArguments) -> BoundArguments:
        def own(name: str, value: Any) -> Any:
            return deepcopy(value) if self._is_checked(name, value) else value

        copy = BoundArguments(self._signature, call.arguments.copy())
        for name, value in call.arguments.items():
            if self._gathers_keywords(name) and name not in self._skip:
                copy.arguments[name] = {key: own(key, it) for key, it in value.items()}
            else:
                copy.arguments[name] = own(name, value)
        return copy

    def _is_checked(self, name: str, value: object) -> bool:
        classes = ((it.__module__.partition(".")[0], it.__name__) for it in type(value).__mro__)
        return name not in self._skip and _CONTEXTS.isdisjoint(classes)

    def _gathers_keywords(self, name: str) -> bool:
        return self._signature.parameters[name].kind is Parameter.VAR_KEYWORD

    def _fed(self, callback: Callable[..., Any]) -> Callable[[BoundArguments], Any]:
        """Gives a callback the arguments that it names. If it has other names, it gets the call's."""
        own = inspect.signature(callback).parameters.values()
        kinds = {it.kind for it in own}
        if kinds.isdisjoint([Parameter.POSITIONAL_ONLY, Parameter.VAR_POSITIONAL]):
            known = self._signature.parameters
            others = [it for it in own if it.name not in known]
            if Parameter.VAR_KEYWORD in kinds:
                return lambda call: callback(**self._named(call))
            if all(it.default is not Parameter.empty for it in others):
                wanted = [it.name for it in own if it.name in known]
                return lambda call: callback(**{name: call.arguments[name] for name in wanted})
        return lambda call: callback(*call.args, **call.kwargs)


async def _awaited(value: Any) -> Any:
    return await value if inspect.isawaitable(value) else value
