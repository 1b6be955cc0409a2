"""Reading a recording, by way of the command's JSON."""

import json
import os
from dataclasses import dataclass

from ._binary import run
from ._collector import enclosing
from .types import Receipt, Verdicts

StrPath = str | os.PathLike[str]


@dataclass(frozen=True)
class Diff:
    patch: bytes
    """In git's format, with paths from the project's root."""
    complete: bool
    """False if it lacks a file, which `notes` then names."""
    notes: str

    def __str__(self) -> str:
        return self.patch.decode(errors="replace")


@dataclass(frozen=True)
class Recording:
    """A live or ended recording. Each method reads it anew, whole or for one turn or call."""

    which: str
    """Its ID or its file."""
    store: StrPath | None = None

    def receipt(self, *, turn: str | int | None = None, call: str | None = None) -> Receipt:
        """As `turntrace show --json`."""
        return Receipt(json.loads(run([*self._verb("show", turn, call), "--json"]).stdout))

    def check(
        self,
        *flags: str,
        text: str | None = None,
        turn: str | int | None = None,
        call: str | None = None,
    ) -> Verdicts:
        """As `turntrace check --json`: on the claims in `flags` and `text`, else the recorded words."""
        words = [*self._verb("check", turn, call), "--json", *flags]
        done = run(words + ["--text=-"] * (text is not None), text or "", accept=(0, 1, 3))
        verdicts = Verdicts(json.loads(done.stdout))
        verdicts.status = done.returncode
        return verdicts

    def diff(self, *paths: StrPath, turn: str | int | None = None, call: str | None = None) -> Diff:
        """As `turntrace diff`. The recording must have been made with `--contents`."""
        done = run([*self._verb("diff", turn, call), "--", *map(os.fsdecode, paths)], accept=(0, 3))
        return Diff(done.stdout, done.returncode == 0, done.stderr.decode(errors="replace").strip())

    def _verb(self, verb: str, turn: str | int | None, call: str | None) -> list[str]:
        return [verb, *_flags(store=self.store, recording=self.which, turn=turn, call=call)]


def open(which: StrPath | None = None, *, store: StrPath | None = None) -> Recording:
    """Finds a recording by its ID, name or file.

    By default it is the one around this process, else this project's newest, else the newest.
    """
    if which is None and store is None and (collector := enclosing()):
        which = collector.file
    # The cheapest question whose answer names the recording.
    words = ["check", "--json", "--text=-", *_flags(store=store, recording=which)]
    found: str = json.loads(run(words, accept=(0, 3)).stdout)["recording"]
    if which is not None and os.path.isfile(which):
        found = os.path.abspath(which)
    return Recording(found, store and os.path.abspath(store))


def _flags(**values: StrPath | int | None) -> list[str]:
    given = {name: value for name, value in values.items() if value is not None}
    return [
        f"--{name}={it if isinstance(it, int) else os.fspath(it)}" for name, it in given.items()
    ]
