"""Turns and calls, and telling the collector which of them this process is working for."""

from __future__ import annotations

import contextlib
import os
import sys
import threading
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, TypeVar

from . import _audit
from ._binary import Error, warn_once
from ._collector import Collector, Statement, enclosing
from ._recording import Recording
from .types import Verdicts

_ID_LIMIT = 256
# More than the collector keeps, so that it is the one to cut, after redacting.
_TEXT_LIMIT = 300_000
_NAMED_LIMIT = 10_000
_NOBODY = {"turn": None, "call": None}

_S = TypeVar("_S", bound="_Scope")

_current: ContextVar[_Scope | None] = ContextVar("turntrace", default=None)
_open_turns: set[Turn] = set()
_open_calls: set[Call] = set()
# For whom the collector last heard that each file is touched.
_named: dict[str, _Scope] = {}
_audited: dict[None, object] = {}


def is_recording() -> bool:
    """Whether this process is a part of a recording."""
    return enclosing() is not None


def collector_or_warn() -> Collector | None:
    collector = enclosing()
    if collector is None:
        warn_once(
            "this process is not being recorded, so nothing is marked or checked. "
            "Start it with `turntrace run --`."
        )
    return collector


class _Scope:
    """A turn or a call. `with` begins it, has this thread or task work for it, and ends it."""

    def __init__(self, id: str | int) -> None:
        self.id = _identifier(id)
        self._collector: Collector | None = None
        # The process in which it is open. A fork must not end its parent's scopes.
        self._process: int | None = None
        self._around: _Scope | None = None

    def begin(self) -> None:
        raise NotImplementedError

    def end(self) -> None:
        raise NotImplementedError

    def __enter__(self: _S) -> _S:
        self.begin()
        self._around = _innermost()
        _current.set(self)
        return self

    def __exit__(self, *_: object) -> None:
        if _current.get() is self:
            _current.set(self._around)
        self.end()

    def _is_open(self) -> bool:
        return self._process == os.getpid()

    def _open(self) -> None:
        if self._is_open():
            raise RuntimeError(f"{type(self).__name__.lower()} {self.id!r} is already open")
        self._collector, self._process = collector_or_warn(), os.getpid()
        token = object()
        if self._collector and _audited.setdefault(None, token) is token:
            sys.addaudithook(_on_audit)

    def _mark(self, *statements: Statement, pid: int | None = None) -> None:
        if self._collector:
            self._collector.mark(*statements, pid=pid)

    def _party(self) -> dict[str, str | None]:
        raise NotImplementedError

    def _goes_without_saying(self) -> bool:
        """Whether the collector takes all work in this process for this scope's anyway."""
        raise NotImplementedError


class Turn(_Scope):
    """One prompt, the calls that it leads to, and the answer. `turntrace.turn` makes one."""

    def __init__(
        self,
        id: str | int,
        *,
        prompt: str | None = None,
        conversation: str | None = None,
        resumed: bool = False,
    ) -> None:
        super().__init__(id)
        self._opening: list[Statement] = [{"TurnBegan": {"turn": self.id, "prompt": _text(prompt)}}]
        if conversation is not None:
            about = {"id": _identifier(conversation), "resumed": bool(resumed)}
            self._opening.insert(0, {"Conversation": about})
        # For a framework that runs its tools where we cannot enter their calls.
        self._find_call: Callable[[], Call | None] = lambda: None

    def begin(self) -> None:
        """For a harness whose callbacks cannot use `with`."""
        self._open()
        _open_turns.add(self)
        self._mark(*self._opening)

    def end(self) -> None:
        """Also ends its calls."""
        if not self._is_open():
            return
        for call in _open_calls.copy():
            if call.turn is self:
                call.end()
        self._process = None
        self._mark({"TurnEnded": {"turn": self.id}})
        _open_turns.discard(self)

    def call(
        self,
        id: str | int,
        *,
        tool: str | None = None,
        command: str | None = None,
        pid: int | None = None,
    ) -> Call:
        """A tool call. `pid` names a process that does its work, such as a long-lived shell."""
        return Call(self, id, tool=tool, command=command, pid=pid)

    def say(self, answer: str) -> Verdicts:
        """Stores the agent's answer, and gives the verdicts on it."""
        self._store(answer)
        return self.check()

    def check(self) -> Verdicts:
        """The verdicts on the stored answer. If there is none to read, `said` is `not_recorded`."""
        collector = collector_or_warn()
        if collector:
            try:
                return Recording(collector.file).check("--said", turn=self.id)
            except Error as error:
                warn_once(f"an answer cannot be checked here: {error}")
        return Verdicts.not_recorded()

    def _store(self, answer: str) -> None:
        self._collector = self._collector or collector_or_warn()
        self._mark({"Said": {"turn": self.id, "text": _text(answer) or ""}})

    def _party(self) -> dict[str, str | None]:
        return {"turn": self.id, "call": None}

    def _goes_without_saying(self) -> bool:
        return len(_open_turns) == 1 and not _open_calls


class Call(_Scope):
    """One use of a tool. `Turn.call` makes one."""

    def __init__(
        self,
        turn: Turn,
        id: str | int,
        *,
        tool: str | None = None,
        command: str | None = None,
        pid: int | None = None,
    ) -> None:
        super().__init__(id)
        if pid is not None and not (isinstance(pid, int) and 0 < pid < 1 << 31):
            raise ValueError(f"{pid!r} is no process ID")
        self.turn = turn
        self.tool = None if tool is None else _identifier(tool)
        self.denied = False
        """Set it before the end if the call was refused, and did not run."""
        self._command, self._pid, self._is_alone = _text(command), pid, False

    @property
    def variables(self) -> dict[str, str]:
        """What puts a process in this call, wherever it runs: for `docker exec -e` and the like."""
        variables = {"TURNTRACE_TURN": self.turn.id, "TURNTRACE_CALL": self.id}
        return variables | ({"TURNTRACE_TOOL": self.tool} if self.tool else {})

    @property
    def env(self) -> dict[str, str]:
        """This process's environment with those variables, for a child."""
        return os.environ | self.variables

    def begin(self) -> None:
        """For a harness whose callbacks cannot use `with`."""
        self._open()
        self._is_alone = _is_alone()
        if self._pid is None:
            _open_calls.add(self)
        work = "Any" if self._is_alone or self._pid else "Shared"
        about = {"tool": self.tool, "command": self._command, "work": work, "cwd": _folder()}
        self._mark({"CallBegan": {"turn": self.turn.id, "id": self.id, **about}}, pid=self._pid)

    def end(self) -> None:
        if not self._is_open():
            return
        self._process = None
        outcome = {"denied": True} if self.denied else {}
        self._mark({"CallEnded": [{"turn": self.turn.id, "id": self.id}, outcome]})
        _open_calls.discard(self)

    def _party(self) -> dict[str, str | None]:
        return {"turn": self.turn.id, "call": self.id}

    def _goes_without_saying(self) -> bool:
        return self._is_alone and len(_open_calls) == 1 and self in _open_calls


def turn(
    id: str | int,
    *,
    prompt: str | None = None,
    conversation: str | None = None,
    resumed: bool = False,
) -> Turn:
    """A turn, for `with`. Its ID must be unique in the recording.

    An answer may recap the earlier turns of its `conversation`. `resumed` says that this began
    before the recording did.
    """
    return Turn(id, prompt=prompt, conversation=conversation, resumed=resumed)


def current() -> Turn | Call | None:
    """What this thread or task is working for, as far as is known."""
    scope = _innermost()
    if isinstance(scope, Turn):
        return scope._find_call() or scope
    return scope if isinstance(scope, Call) else None


def _innermost() -> _Scope | None:
    # A task that outlives its call may be working for anyone, so what was around that is no answer.
    scope = _current.get()
    return scope if scope and scope._is_open() else None


def _is_alone() -> bool:
    """Whether nothing else can run in this process until the caller lets it."""
    # Every event loop sets these hooks on its thread.
    in_a_loop = sys.get_asyncgen_hooks().firstiter is not None
    has_greenlets = "gevent" in sys.modules or "eventlet" in sys.modules
    return threading.active_count() == 1 and not in_a_loop and not has_greenlets


def _on_audit(event: str, args: tuple[Any, ...]) -> None:
    if event in _audit.EVENTS and (_open_turns or _open_calls):
        # An exception would abort the harness's own operation. Without a mark it is only uncertain.
        with contextlib.suppress(Exception):
            (_announce if event in _audit.PROGRAM_EVENTS else _touch)(event, args)


def _announce(event: str, args: tuple[Any, ...]) -> None:
    scope, collector = current(), enclosing()
    is_news = scope is not None and not scope._goes_without_saying()
    # A thread that kept quiet could have its child taken for the one that another has announced.
    if collector and (is_news or not _is_alone()) and not _audit.names_a_call(event, args):
        argv = _audit.argv(event, args)
        if sum(map(len, argv)) < _TEXT_LIMIT:
            collector.mark({"Starts": {**(scope._party() if scope else _NOBODY), "argv": argv}})


def _touch(event: str, args: tuple[Any, ...]) -> None:
    scope = current()
    is_news = scope is not None and not scope._goes_without_saying()
    if not is_news and not _named:
        return
    for path in _audit.paths(event, args):
        before = _named.get(path)
        if before is scope:
            continue
        # What was said of the file holds until something else is.
        overrules = before is not None and before._is_open()
        if scope and (is_news or overrules):
            scope._mark({"Touches": {**scope._party(), "paths": [path]}})
            _remember(path, scope)
        elif before and overrules:
            before._mark({"Touches": {**_NOBODY, "paths": [path]}})
            _named.pop(path, None)


def _remember(path: str, scope: _Scope) -> None:
    _named[path] = scope
    if len(_named) % _NAMED_LIMIT == 0:
        for old, by in _named.copy().items():
            if not by._is_open():
                _named.pop(old, None)


def _forget() -> None:
    for state in (_open_turns, _open_calls, _named):
        state.clear()


os.register_at_fork(after_in_child=_forget)


def _folder() -> str | None:
    try:
        return os.getcwd()
    except OSError:
        return None


def _identifier(value: str | int) -> str:
    if not isinstance(value, str | int):
        raise TypeError(f"an ID or a name must be a str or an int, not {type(value).__name__}")
    text = str(value).encode(errors="replace")
    if not 0 < len(text) <= _ID_LIMIT or b"\0" in text:
        raise ValueError(f"an ID or a name must have 1 to {_ID_LIMIT} bytes, and no NUL")
    return text.decode()


def _text(text: str | None) -> str | None:
    if text is not None and not isinstance(text, str):
        raise TypeError(f"expected a str, not {type(text).__name__}")
    return text and text.strip()[:_TEXT_LIMIT]
