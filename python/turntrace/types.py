"""The command's JSON as typed objects. The manual's page on JSON says what each field means.

Each is also the plain `dict` that was read, so `json.dumps` takes it, and a field of a later release
is there by its key. A field that the JSON leaves out reads as False, empty or None.
"""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any, Literal, get_args, get_origin, get_type_hints

Answer = Literal["confirmed", "contradicted", "unknown"]


class _Object(dict[str, Any]):
    # Hidden from type checkers, which would otherwise take any name for a field.
    if not TYPE_CHECKING:

        def __getattr__(self, name):
            kind = _fields(type(self)).get(name)
            if kind is None:
                raise AttributeError(f"{type(self).__name__} has no field {name!r}")
            value = self.__dict__[name] = _typed(kind, self.get(name.removesuffix("_")))
            return value

        def __dir__(self):
            return [*super().__dir__(), *_fields(type(self))]


@functools.cache
def _fields(kind: type) -> dict[str, Any]:
    return get_type_hints(kind)


def _typed(kind: Any, value: Any) -> Any:
    if get_origin(kind) is list:
        return [_typed(get_args(kind)[0], item) for item in value or ()]
    if get_origin(kind) is dict:
        return value or {}
    if kind is bool:
        return bool(value)
    return kind(value) if isinstance(value, dict) else value


class Change(_Object):
    """The net effect of a scope on one path."""

    effect: str
    path: str
    from_: str | None
    type: str
    type_before: str | None
    replaced: bool
    modified: bool
    same: bool | None
    size_before: int | None
    size: int | None
    discarded: bool
    certain: bool
    basis: str | None
    candidates: list[str]
    late: bool
    housekeeping: bool
    durability: str
    host_path: str | None
    sandboxed: bool


class Failure(_Object):
    op: str
    path: str
    from_: str | None
    errno: str


class Command(_Object):
    argv: list[str]
    exit: int | None


class Check(Command):
    """One run of a test runner, a build, a linter or a type checker."""

    kind: str
    cwd: str
    result: str


class GitWork(Command):
    action: str


class Commit(_Object):
    id: str | None
    branch: str | None
    subject: str | None
    undone: bool


class _Socket(_Object):
    protocol: str
    address: str | None
    port: int | None
    path: str | None


class Connection(_Socket):
    host: str | None
    host_from: str | None
    host_port: int | None
    accepted: bool | None
    local: bool
    errno: str | None
    count: int


class Listener(_Socket):
    outlived: bool


class Signal(_Object):
    signal: str
    pid: int | None
    program: str | None
    outside: bool
    errno: str | None
    count: int


class Process(_Object):
    pid: int | None
    argv: list[str]


class _Effects(_Object):
    changes: list[Change]
    connections: list[Connection]
    listeners: list[Listener]
    signals: list[Signal]


class Work(_Effects):
    """What a call did, or what no call did."""

    failed: list[Failure]
    checks: list[Check]
    commits: list[Commit]
    git: list[GitWork]
    masked: list[Command]


class _Stretch(_Object):
    id: str
    started_at: str
    ended_at: str | None
    complete: bool
    lost_events: int


class Call(_Stretch, Work):
    tool: str | None
    command: str | None
    parent: str | None
    cwd: str | None
    exit: int | None
    denied: bool
    commands: list[Command]


class Turn(_Stretch, _Effects):
    number: int
    prompt: str | None
    conversation: str | None
    said: str | None
    said_before: list[str]
    survivors: list[Process]
    calls: list[Call]
    no_call: Work


class Loss(_Object):
    cause: str
    count: int
    started_at: str
    ended_at: str


class About(_Object):
    id: str
    name: str | None
    command: list[str]
    target: str | None
    project: str
    work_trees: list[str]
    continues: str | None
    started_at: str
    ended_at: str | None
    status: str
    exit: int | None
    agent: str | None
    witness: str
    reads: bool
    network: bool
    attributes: dict[str, str]
    survivors: list[Process]


class Receipt(_Effects):
    """What `turntrace show --json` gives."""

    schema: str
    recording: About
    complete: bool
    lost_events: int
    losses: list[Loss]
    turns: list[Turn]
    no_call: Work

    @property
    def calls(self) -> list[Call]:
        """Those of all its turns."""
        return [call for turn in self.turns for call in turn.calls]


class Event(_Object):
    """A piece of evidence. One about a socket or a signal has more keys."""

    seq: int
    time: str
    pid: int | None
    turn: str | None
    call: str | None
    op: str
    path: str | None
    from_: str | None
    errno: str | None
    argv: list[str]
    exit: int | None
    certain: bool
    basis: str | None
    candidates: list[str]
    late: bool


class Finding(_Object):
    """What a verdict on a file and one on an outcome have in common."""

    claim: str
    subject: str | None
    turn: str | None
    verdict: Answer
    reason: str
    note: str | None
    evidence: list[Event]

    def __str__(self) -> str:
        claim = " ".join(filter(None, [self.claim, self.subject]))
        return f"{self.verdict}: {claim} ({self.reason.replace('_', ' ')})"


class Verdict(Finding):
    path: str | None
    to: str | None
    to_path: str | None
    errno: str | None
    disk: str


class Outcome(Finding):
    changed_since: list[str]
    tests_changed: list[str]
    rerun: str | None


class Unclaimed(Change):
    turn: str | None
    call: str | None
    mentioned: bool


class Unchecked(_Object):
    text: str
    turn: str | None


class Verdicts(_Object):
    """What `turntrace check --json` gives."""

    schema: str
    recording: str | None
    complete: bool
    said: str | None
    verdicts: list[Verdict]
    outcomes: list[Outcome]
    unclaimed: list[Unclaimed]
    unchecked: list[Unchecked]

    status: int = 3
    """The command's exit status: 0 if the claims hold, 1 if one is false, 3 if it cannot be told."""

    @classmethod
    def not_recorded(cls) -> Verdicts:
        about = {"schema": "turntrace.verdicts/1", "recording": None, "complete": False}
        return cls(about, said="not_recorded", verdicts=[], outcomes=[])

    @property
    def confirmed(self) -> list[Finding]:
        return self._that_are("confirmed")

    @property
    def contradicted(self) -> list[Finding]:
        return self._that_are("contradicted")

    @property
    def unknown(self) -> list[Finding]:
        return self._that_are("unknown")

    def _that_are(self, answer: Answer) -> list[Finding]:
        return [it for it in [*self.verdicts, *self.outcomes] if it.verdict == answer]
