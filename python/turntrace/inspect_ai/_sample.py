"""One sample's recording, and the variables that tie each command in its sandbox to a tool call."""

import functools
import shutil
import tempfile
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import anyio
from inspect_ai.event import Event, ToolEvent
from inspect_ai.log import transcript
from inspect_ai.model import ChatMessageAssistant
from inspect_ai.solver import TaskState
from inspect_ai.util import ExecResult, SandboxEnvironment, sandbox
from inspect_ai.util._sandbox._cli import SANDBOX_CLI
from inspect_ai.util._sandbox.context import sandbox_environments_context_var
from inspect_ai.util._sandbox.docker.docker import DockerSandboxEnvironment
from inspect_ai.util._sandbox.local import LocalSandboxEnvironment

from .._binary import Error, run
from .._recording import Recording
from ..types import Verdicts
from . import _relay
from ._recorder import Recorder

_TURN = "1"

# Inspect's tools that do nothing. Any other that stayed out of the sandbox may have worked elsewhere.
_IDLE_TOOLS = {"submit", "think", "update_plan"}

_WRITE = 'mkdir -p -- "${1%/*}/" && cat > "$1"'

_call: ContextVar[ToolEvent | None] = ContextVar("turntrace_call", default=None)


class RecordedSample:
    """It begins when the model is first asked, so that no solver's set-up counts as the agent's."""

    def __init__(self, name: str, prompt: str) -> None:
        try:
            self._default = sandbox()
        except ProcessLookupError:
            raise Error("the task has no sandbox") from None
        self._box = self._default.as_type(SandboxEnvironment)  # type: ignore[type-abstract]
        self._others = [*sandbox_environments_context_var.get().values()]
        self._others.remove(self._default)
        self._name, self._prompt = name, prompt
        self._starting = anyio.Lock()
        self._recorder: Recorder | None = None
        self._scratch: tempfile.TemporaryDirectory[str] | None = None
        # The sandboxes' methods that ours stand before.
        self._replaced: list[tuple[SandboxEnvironment, str]] = []
        self._seen: set[str] = set()
        self._running = 0
        self._worked_elsewhere = False
        self._count_commands()

    async def start(self) -> None:
        """Does nothing the second time."""
        async with self._starting:
            if self._recorder is None:
                await self._start(self._box, self._name)

    async def _start(self, box: SandboxEnvironment, name: str) -> None:
        if isinstance(box, LocalSandboxEnvironment):
            # What runs already, such as a bridged agent, stays in Inspect's own tree.
            self._worked_elsewhere = self._running > 0 or box._sandbox_tools_used
            self._scratch = tempfile.TemporaryDirectory(prefix="turntrace-relay-")
            address = f"{self._scratch.name}/socket"
            words = ["run", "--agent=none", "--", *_relay.server(address)]
            self._recorder = Recorder(name, words, box.directory.name)
        elif isinstance(box, DockerSandboxEnvironment):
            container = (await box.connection()).container
            self._recorder = Recorder(name, ["attach", f"--container={container}"])
        else:
            raise Error(f"only local and Docker sandboxes are recorded, not {type(box).__name__}")
        # A limit may cancel the sample, which is then scored all the same.
        with anyio.CancelScope(shield=True):
            await anyio.to_thread.run_sync(self._begin, self._recorder, self._prompt)
        if isinstance(box, LocalSandboxEnvironment):
            self._relay_local(box, address)
        self._label(box)
        for other in self._others:
            self._watch(other, "exec")
            self._watch(other, "write_file")

    def conclude(self, state: TaskState) -> Verdicts:
        """Stores the answer, ends the recording, and gives the verdicts."""
        if self._recorder is None:
            raise Error("no model was asked")
        try:
            asked = (it for it in state.messages if isinstance(it, ChatMessageAssistant))
            for call in (call for message in asked for call in message.tool_calls or ()):
                if call.id and call.id not in self._seen and call.function not in _IDLE_TOOLS:
                    self._mark("end", f"--call={call.id}", f"--tool={call.function}")
            self._mark("say", stdin=state.output.completion)
            self._mark("end")
        finally:
            self.stop()
        verdicts = Recording(self._recorder.id).check("--said")
        if verdicts.contradicted and self._worked_elsewhere:
            raise Error("the agent also worked in another sandbox, or outside the recording")
        return verdicts

    def stop(self) -> None:
        while self._replaced:
            box, method = self._replaced.pop()
            vars(box).pop(method, None)
        if self._recorder:
            self._recorder.stop()
        if self._scratch:
            self._scratch.cleanup()

    def _begin(self, recorder: Recorder, prompt: str) -> None:
        recorder.wait_until_recording()
        first_line = prompt.strip().partition("\n")[0].replace("\0", "")[:4096]
        self._mark("begin", f"--prompt={first_line}")

    def _mark(self, *words: str, stdin: str = "") -> None:
        assert self._recorder is not None
        run(["mark", *words, f"--recording={self._recorder.id}", f"--turn={_TURN}"], stdin)

    def _replace(self, box: SandboxEnvironment, method: str, ours: Any) -> None:
        # Inspect reads the method's signature.
        setattr(box, method, functools.wraps(getattr(box, method))(ours))
        self._replaced.append((box, method))

    def _count_commands(self) -> None:
        theirs = self._box.exec

        async def counted(*args: Any, **options: Any) -> Any:
            self._running += 1
            try:
                return await theirs(*args, **options)
            finally:
                self._running -= 1

        self._replace(self._box, "exec", counted)

    def _label(self, box: SandboxEnvironment) -> None:
        theirs, begun = box.exec, set()

        def notice(event: Event) -> None:
            # Unlike a hook, this runs in the tool's own task, and before the tool.
            if isinstance(event, ToolEvent) and event.pending and event.uuid not in begun:
                begun.add(event.uuid)
                _call.set(event)

        async def labelled(cmd: list[str], **options: Any) -> ExecResult[str]:
            variables = {"TURNTRACE_TURN": _TURN}
            if call := _call_at_work():
                self._seen.add(call.id)
                variables |= {"TURNTRACE_CALL": call.id, "TURNTRACE_TOOL": call.function}
            if any(SANDBOX_CLI in word for word in cmd):
                # This starts a server, which also does the work of later calls.
                variables |= {"TURNTRACE_CALL": "sandbox-tools", "TURNTRACE_TOOL": "server"}
            return await theirs(cmd, **options | {"env": (options.get("env") or {}) | variables})

        transcript()._subscribe(notice)
        self._replace(box, "exec", labelled)

    def _relay_local(self, box: LocalSandboxEnvironment, address: str) -> None:
        """Moves the sandbox's work from Inspect's own process tree into the recorded one."""
        their_exec, their_write = box.exec, box.write_file

        async def relayed(cmd: list[str], **options: Any) -> ExecResult[str]:
            folder = Path(box.directory.name, options.get("cwd") or "")
            env = dict(options.get("env") or {})
            program = str(folder / cmd[0]) if cmd and "/" in cmd[0] else "".join(cmd[:1])
            if shutil.which(program, path=env.get("PATH")) is None:
                # For the exception that it would have raised.
                return await their_exec(cmd, **options)
            if cmd[0] == SANDBOX_CLI:
                box._sandbox_tools_used = True
                env[box._SANDBOX_TOOLS_DIR_ENV] = str(box._sandbox_tools_dir)
            return await their_exec([*_relay.client(address), *cmd], **options | {"env": env})

        async def write_file(file: str, contents: str | bytes, **options: Any) -> None:
            path = str(Path(box.directory.name, file))
            done = await box.exec(["sh", "-c", _WRITE, "sh", path], input=contents, **options)
            if not done.success:
                await their_write(file, contents, **options)

        self._replace(box, "exec", relayed)
        self._replace(box, "write_file", write_file)

    def _watch(self, box: SandboxEnvironment, method: str) -> None:
        theirs = getattr(box, method)

        async def watched(*args: Any, **options: Any) -> Any:
            self._worked_elsewhere = True
            return await theirs(*args, **options)

        self._replace(box, method, watched)


def _call_at_work() -> ToolEvent | None:
    call, pending = _call.get(), transcript().pending_events
    return call if call and call.id and any(it.uuid == call.uuid for it in pending) else None
