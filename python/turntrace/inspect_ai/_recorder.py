"""A `turntrace run` or `turntrace attach` that lasts for one sample."""

import os
import re
import subprocess
import tempfile
import time

from .._binary import Error, binary

# A quarter of the usual ring, since many samples run at once.
_BUFFER = 8 << 20
_PATIENCE = 120.0

# `attach` prints this line, and so does the relay.
_READY = re.compile(r"^recording ([0-9a-f]+) of ", re.MULTILINE)


class Recorder:
    def __init__(self, name: str, words: list[str], folder: str | None = None) -> None:
        self.id = ""
        self._ends_by_signal = words[0] == "attach"
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        name = re.sub(r"[^\w.-]", "-", name, flags=re.ASCII)[-100:]
        self._process = subprocess.Popen(
            [binary(), words[0], f"--name={name}", f"--buffer={_BUFFER}", *words[1:]],
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=self._log,
            stderr=self._log,
            # Without a terminal, sudo fails where it would ask each sample for a password.
            start_new_session=True,
        )

    def wait_until_recording(self) -> None:
        deadline = time.monotonic() + _PATIENCE
        while True:
            has_failed = self._process.poll() is not None or time.monotonic() > deadline
            said = os.pread(self._log.fileno(), 1 << 16, 0).decode(errors="replace")
            if ready := _READY.search(said):
                self.id = ready[1]
                return
            if has_failed:
                raise Error(said.strip().removeprefix("error: ") or "the recording did not start")
            time.sleep(0.01)

    def stop(self) -> None:
        if self._log.closed:
            return
        if self._ends_by_signal:
            self._process.terminate()
        try:
            # The relay ends with its standard input.
            self._process.communicate(timeout=_PATIENCE)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        self._log.close()
