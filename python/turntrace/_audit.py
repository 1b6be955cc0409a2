"""Reads, from Python's audit events, which files and programs are about to be used.

The kernel cannot tell one task of a process from another, but an audit hook runs inside the task.
"""

import os
from collections.abc import Iterator
from typing import Any

_CHANGES = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC

# For each event, the arguments that hold a path and the descriptor of the folder that it starts from.
_PATHS: dict[str, tuple[tuple[int, int | None], ...]] = {
    "open": ((0, None),),
    "os.chmod": ((0, 2),),
    "os.chown": ((0, 3),),
    "os.link": ((0, 2), (1, 3)),
    "os.mkdir": ((0, 2),),
    "os.remove": ((0, 1),),
    "os.removexattr": ((0, None),),
    "os.rename": ((0, 2), (1, 3)),
    "os.rmdir": ((0, 1),),
    "os.setxattr": ((0, None),),
    "os.symlink": ((1, 2),),
    "os.truncate": ((0, None),),
    "os.utime": ((0, 3),),
}

# These work on a symbolic link, and the others on what it leads to.
_ON_NAMES = {"os.link", "os.mkdir", "os.remove", "os.rename", "os.rmdir", "os.symlink"}

PROGRAM_EVENTS = frozenset({"subprocess.Popen", "os.system"})
EVENTS = frozenset(_PATHS) | PROGRAM_EVENTS


def paths(event: str, args: tuple[Any, ...]) -> Iterator[str]:
    """The files that the event may change, as the kernel will name them."""
    if event == "open" and (isinstance(args[0], int) or not args[2] & _CHANGES):
        return
    for place, folder in _PATHS[event]:
        given = args[place]
        path = f"/proc/self/fd/{given}" if isinstance(given, int) else os.fsdecode(given)
        if folder is not None and args[folder] >= 0:
            path = os.path.join(f"/proc/self/fd/{args[folder]}", path)
        if event in _ON_NAMES:
            above, name = os.path.split(path.rstrip("/"))
            path = os.path.join(os.path.realpath(above), name)
        else:
            path = os.path.realpath(path)
        if path != os.devnull:
            yield path


def argv(event: str, args: tuple[Any, ...]) -> list[str]:
    words = ["sh", "-c", args[0]] if event == "os.system" else args[1]
    return [os.fsdecode(word) for word in words]


def names_a_call(event: str, args: tuple[Any, ...]) -> bool:
    """Whether the program's variables already say whose it is."""
    env = args[3] if event == "subprocess.Popen" else None
    inherited = os.environ.get("TURNTRACE_CALL")
    return env is not None and env.get("TURNTRACE_CALL", inherited) != inherited
