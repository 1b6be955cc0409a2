"""Finding and running the `turntrace` command."""

import functools
import logging
import shutil
import subprocess
from collections.abc import Container, Sequence
from pathlib import Path

_warned: dict[str, object] = {}


class Error(Exception):
    """The `turntrace` command is missing or failed. The message is its own."""


def warn_once(message: str) -> None:
    # `setdefault` is atomic, so of several threads only one finds its own token.
    token = object()
    if _warned.setdefault(message, token) is token:
        logging.getLogger("turntrace").warning("turntrace: %s", message)


@functools.cache
def binary() -> Path:
    """The command that was installed with this package, else the one on `PATH`."""
    from importlib import metadata  # Slow to import, and marks do not need it.

    beside = metadata.distributions(name="turntrace", path=[str(Path(__file__).parent.parent)])
    files = (file for package in beside for file in package.files or ())
    own = (Path(file.locate()) for file in files if file.name == "turntrace")
    found = next((path for path in own if path.is_file()), None) or shutil.which("turntrace")
    if found is None:
        raise Error("the turntrace command is neither installed with this package nor on PATH")
    return Path(found).resolve()


def run(
    words: Sequence[str], stdin: str = "", accept: Container[int] = (0,)
) -> subprocess.CompletedProcess[bytes]:
    try:
        done = subprocess.run(
            [binary(), *words],
            input=stdin.encode(errors="replace"),
            capture_output=True,
            check=False,
        )
    except OSError as error:
        raise Error(f"cannot start turntrace: {error}") from error
    if done.returncode not in accept:
        said = done.stderr.decode(errors="replace").strip().removeprefix("error: ")
        raise Error(said or f"turntrace ended with status {done.returncode}")
    return done
