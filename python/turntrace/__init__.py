"""Marks a harness's turns and calls, and holds an agent's words against what the kernel saw.

    with turntrace.turn("3", prompt=text) as turn:
        with turn.call(tool_call.id, tool="bash") as call:
            subprocess.run(cmd, shell=True, env=call.env)
        result = turn.say(answer)

Start the program with `turntrace run --`. Outside a recording the marks do nothing.
"""

from ._binary import Error, binary
from ._marks import Call, Turn, is_recording, turn
from ._recording import Diff, Recording, open
from .types import Receipt, Verdicts

__all__ = [
    "Call",
    "Diff",
    "Error",
    "Receipt",
    "Recording",
    "Turn",
    "Verdicts",
    "binary",
    "is_recording",
    "open",
    "turn",
]
