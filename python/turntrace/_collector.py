"""The collector's socket: one line of JSON each way. A mark costs no process."""

import json
import math
import os
import socket
import struct
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ._binary import warn_once

_VERSION = 2
_PREFIX = "turntrace/"
_MARK_PATIENCE = 30.0
_LOCATE_PATIENCE = 2.0
_CONTAINER_PATIENCE = 2.0

# From a container with users of its own, whoever is outside shows as this process and user.
_OUTSIDER = (0, 65534)

Statement = dict[str, Any]


@dataclass(frozen=True)
class Collector:
    socket: str
    file: str
    """The recording, as the collector sees it."""

    def mark(self, *statements: Statement, pid: int | None = None) -> None:
        """Returns once they stand in order with the kernel's events. A failure only warns."""
        request = {"statements": statements, "pid": pid or os.getpid(), "version": _VERSION}
        try:
            try:
                reply, _ = _ask(self.socket, {"Mark": request}, _MARK_PATIENCE)
            except (BrokenPipeError, ConnectionResetError):
                # It hangs up on a slow sender, and a thread may wait long for the interpreter.
                reply, _ = _ask(self.socket, {"Mark": request}, _MARK_PATIENCE)
        except (OSError, ValueError) as error:
            warn_once(f"a mark did not reach the collector ({error})")
            return
        if "Refused" in reply:
            warn_once(f"the collector refused a mark: {reply['Refused']['reason']}")
        elif "Marked" not in reply or reply["Marked"]["skipped"]:
            warn_once("the recording was started by an earlier release, which misses some marks")


_found: Collector | None = None


def enclosing() -> Collector | None:
    """That of the recording around this process. Until there is one, each call looks again."""
    global _found
    _found = _found or _find()
    # Nothing holds a new container back until its collector listens.
    while _found is None and _age_of_first_process() < _CONTAINER_PATIENCE:
        time.sleep(0.01)
        _found = _find()
    return _found


def _age_of_first_process() -> float:
    try:
        ticks = int(Path("/proc/1/stat").read_bytes().rpartition(b") ")[2].split()[19])
    except OSError:
        return math.inf
    age = time.clock_gettime(time.CLOCK_BOOTTIME) - ticks / os.sysconf("SC_CLK_TCK")
    return age if age >= 0 else math.inf


def _find() -> Collector | None:
    named = os.environ.get("TURNTRACE_SOCKET")
    for name in [named] if named else _listening():
        try:
            reply, peer = _ask(name, "Locate", _LOCATE_PATIENCE)
            # Anyone can listen under such a name. Only root and we may say where our recording is.
            if name == named or peer[1] in (0, os.getuid()) or peer == _OUTSIDER:
                return Collector(name, os.fsdecode(bytes(reply["Inside"]["file"])))
        except (OSError, ValueError, LookupError, TypeError):
            continue
    return None


def _listening() -> list[str]:
    """Newest first, so that of nested recordings the inner one wins."""
    try:
        table = Path("/proc/net/unix").read_text(errors="replace")
    except OSError:
        return []
    names = {line.rpartition(" @")[2] for line in table.splitlines()}
    return sorted((name for name in names if name.startswith(_PREFIX)), reverse=True)


def _ask(name: str, request: object, patience: float) -> tuple[Any, tuple[int, ...]]:
    """Gives the reply, and the process and user that gave it."""
    line = json.dumps(request, ensure_ascii=False).encode(errors="replace") + b"\n"
    with socket.socket(socket.AF_UNIX) as stream:
        stream.settimeout(patience)
        stream.connect(f"\0{name}")
        stream.sendall(line, socket.MSG_NOSIGNAL)
        reply = b""
        while not reply.endswith(b"\n") and len(reply) < 1 << 16:
            piece = stream.recv(1 << 12)
            if not piece:
                raise ConnectionResetError("it gave no answer")
            reply += piece
        peer = stream.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
    return json.loads(reply), struct.unpack("iII", peer)[:2]
