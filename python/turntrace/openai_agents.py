"""The OpenAI Agents SDK: `from turntrace.openai_agents import Runner`, in place of its own."""

import asyncio
import contextlib
import contextvars
import inspect
import uuid
from collections import defaultdict, deque
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import agents
from agents.tool_context import ToolContext

from ._marks import Call, Turn, collector_or_warn, current

__all__ = ["Runner"]

# The tools whose hooks are given no ID, each with the type of the model's request for it.
_REQUESTS = {
    agents.ShellTool: "shell_call",
    agents.LocalShellTool: "local_shell_call",
    agents.ApplyPatchTool: "apply_patch_call",
    agents.ComputerTool: "computer_call",
}

# What a response holds when a hosted tool, which can run commands, has worked on the model's side.
_HOSTED = {"code_interpreter_call", "mcp_call", "shell_call_output"}

# The run that this task is a part of.
_running: contextvars.ContextVar["_Run | None"] = contextvars.ContextVar("run", default=None)


class _Run(agents.RunHooks[Any]):
    """One run's turn and calls. It passes every event on to the caller's own hooks."""

    def __init__(self, input: object, options: dict[str, Any]) -> None:
        self.theirs: agents.RunHooks[Any] = options.get("hooks") or agents.RunHooks()
        around, outer = current(), _running.get()
        given = around.turn if isinstance(around, Call) else around
        self.turn = given or _new_turn(input, options)
        self.owns_turn = given is None
        # What a tool or a guardrail asks of another agent is not the turn's answer.
        self.answers = not isinstance(around, Call) and not (outer and outer.turn is self.turn)
        self.requested: dict[str, deque[str]] = defaultdict(deque)
        # Hooks run in tasks of their own, and have only the span in common with their tool.
        self.open: dict[object, tuple[object, Call]] = {}
        self.turn._find_call = _call_at_work

    @contextlib.contextmanager
    def entered(self) -> Iterator[None]:
        token = _running.set(self)
        try:
            with self.turn if self.owns_turn else contextlib.nullcontext():
                yield
        finally:
            _running.reset(token)
            self.end_calls()

    def end_calls(self) -> None:
        """A tool that raises, or is cancelled, has no hook for its end."""
        while self.open:
            self.open.popitem()[1][1].end()

    def say(self, output: object) -> None:
        if self.answers and output is not None:
            self.turn._store(_words(output))

    async def on_llm_end(self, context: Any, agent: Any, response: agents.ModelResponse) -> None:
        self.requested.clear()
        for item in response.output:
            fields = item if isinstance(item, dict) else vars(item)
            if "call_id" in fields:
                self.requested[fields["type"]].append(fields["call_id"])
            if fields["type"] in _HOSTED:
                self.turn._mark({"Elsewhere": {"work": "Shell", "subject": fields["type"]}})
        await self.theirs.on_llm_end(context, agent, response)

    async def on_tool_start(self, context: Any, agent: Any, tool: agents.Tool) -> None:
        await self.theirs.on_tool_start(context, agent, tool)
        call = self.turn.call(self.identify(context, tool), tool=tool.name)
        self.open[_key(context, tool)] = (agents.get_current_span(), call)
        call.begin()

    async def on_tool_end(self, context: Any, agent: Any, tool: agents.Tool, result: Any) -> None:
        if entry := self.open.pop(_key(context, tool), None):
            entry[1].end()
        await self.theirs.on_tool_end(context, agent, tool, result)

    def identify(self, context: object, tool: agents.Tool) -> str:
        if isinstance(context, ToolContext):
            return context.tool_call_id
        kinds = (kind for made_by, kind in _REQUESTS.items() if isinstance(tool, made_by))
        waiting = self.requested[next(kinds, "")]
        # They run in the order of the requests, but one that needs approval may be passed over.
        if waiting and (len(waiting) == 1 or not getattr(tool, "needs_approval", False)):
            return waiting.popleft()
        return f"{tool.name}_{uuid.uuid4().hex[:8]}"


def _forward(name: str) -> Any:
    async def hook(self: _Run, *args: Any, **kwargs: Any) -> None:
        await getattr(self.theirs, name)(*args, **kwargs)

    return hook


for _name in dir(agents.RunHooks()):
    if _name.startswith("on_") and _name not in vars(_Run):
        setattr(_Run, _name, _forward(_name))


def _call_at_work() -> Call | None:
    run, span = _running.get(), agents.get_current_span()
    calls = [call for its, call in run.open.copy().values() if its is span] if run else []
    return calls[0] if len(calls) == 1 else None


def _key(context: object, tool: agents.Tool) -> object:
    return context.tool_call_id if isinstance(context, ToolContext) else type(tool)


def _new_turn(input: object, options: dict[str, Any]) -> Turn:
    id = f"run_{uuid.uuid4().hex[:12]}"
    items = input if isinstance(input, list) else []
    messages = [it for it in items if isinstance(it, dict) and it.get("role") == "user"]
    session = options.get("conversation_id") or getattr(options.get("session"), "session_id", None)
    is_fresh = isinstance(input, str) or len(messages) == len(items) > 0
    return Turn(
        id,
        prompt=input if isinstance(input, str) else _prompt(messages),
        conversation=session or id,
        # We cannot tell whether a session has a past, and a recap of one must not be called false.
        resumed=bool(session or options.get("previous_response_id") or not is_fresh),
    )


def _prompt(messages: list[dict[str, Any]]) -> str | None:
    content = messages[-1].get("content") if messages else None
    if isinstance(content, list):
        content = next((part["text"] for part in content if "text" in part), None)
    return content if isinstance(content, str) else None


def _words(output: object) -> str:
    """The text in an answer, which may be structured."""
    if isinstance(output, str):
        return output
    parts = getattr(output, "__dict__", output)
    values = parts.values() if isinstance(parts, dict) else parts if isinstance(parts, list) else ()
    return "\n\n".join(value for value in values if isinstance(value, str))


class _Runner(agents.Runner):
    """Each run is a turn, unless it is inside `turntrace.turn` already."""

    @classmethod
    async def run(cls, starting_agent: Any, input: Any, **options: Any) -> Any:
        if not collector_or_warn():
            return await super().run(starting_agent, input, **options)
        run = _Run(input, options)
        with run.entered():
            result = await super().run(starting_agent, input, **options | {"hooks": run})
            run.say(result.final_output)
        return result

    @classmethod
    def run_sync(cls, starting_agent: Any, input: Any, **options: Any) -> Any:
        if not collector_or_warn():
            return super().run_sync(starting_agent, input, **options)
        run = _Run(input, options)
        with run.entered():
            result = super().run_sync(starting_agent, input, **options | {"hooks": run})
            run.say(result.final_output)
        return result

    @classmethod
    def run_streamed(cls, starting_agent: Any, input: Any, *more: Any, **options: Any) -> Any:
        options.update(zip(_STREAMED_OPTIONS, more, strict=False))
        start: Any = super().run_streamed
        if not collector_or_warn():
            return start(starting_agent, input, **options)
        run, stack = _Run(input, options), contextlib.ExitStack()
        # The run goes on in a task, and the caller's own work meanwhile is no part of it.
        apart = contextvars.copy_context()
        apart.run(stack.enter_context, run.entered())
        try:
            result = apart.run(start, starting_agent, input, **options | {"hooks": run})
        except BaseException:
            apart.run(stack.close)
            raise

        def finish(_: asyncio.Task[Any]) -> None:
            with stack:
                run.say(result.final_output)

        assert result.run_loop_task is not None
        result.run_loop_task.add_done_callback(finish, context=apart)
        return result


_STREAMED_OPTIONS = list(inspect.signature(agents.Runner.run_streamed).parameters)[2:]

# It has the signatures of the SDK's own.
if TYPE_CHECKING:
    Runner = agents.Runner
else:
    Runner = _Runner
