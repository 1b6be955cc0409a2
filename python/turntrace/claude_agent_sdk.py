"""The Claude Agent SDK: `query(prompt=..., options=traced(options))`."""

import atexit
import dataclasses
import functools
import os
import shutil
import tempfile
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from claude_agent_sdk import ClaudeAgentOptions, HookContext, HookInput, HookJSONOutput, HookMatcher

from ._binary import run, warn_once
from ._marks import Turn, collector_or_warn

__all__ = ["traced"]

_WAITING_LIMIT = 1024

# The turn and the tool of each MCP call that has been announced.
_waiting: dict[str, tuple[str, str]] = {}


def traced(options: ClaudeAgentOptions | None = None) -> ClaudeAgentOptions:
    """A copy of the options with which Claude Code tells its turns, calls and answers."""
    options = options or ClaudeAgentOptions()
    collector = collector_or_warn()
    if collector is None:
        return options
    # Says that this process is a harness, whose own work is not that of the newest query.
    collector.mark({"Touches": {"turn": None, "call": None, "paths": []}})
    hooks = dict(options.hooks or {})
    if _watch_own_servers(options):
        ours = HookMatcher(matcher="mcp__.*", hooks=[_note_call])
        hooks["PreToolUse"] = [*hooks.get("PreToolUse", []), ours]
    plugin = _plugin(os.getpid())
    others = [it for it in options.plugins if it["path"] != plugin]
    return dataclasses.replace(
        options,
        plugins=[*others, {"type": "local", "path": plugin}],
        env={**options.env, "TURNTRACE_SOCKET": collector.socket},
        hooks=hooks or options.hooks,
    )


@functools.cache
def _plugin(process: int) -> str:
    """The same hooks as `turntrace run -- claude` has, for as long as the process lives."""
    folder = Path(tempfile.mkdtemp(prefix="turntrace-plugin-"))

    @atexit.register
    def remove() -> None:
        if os.getpid() == process:
            shutil.rmtree(folder, ignore_errors=True)

    files = {
        ".claude-plugin/plugin.json": b'{"name":"turntrace"}',
        "hooks/hooks.json": run(["hook", "claude-code", "--config"]).stdout,
    }
    for name, contents in files.items():
        (folder / name).parent.mkdir()
        (folder / name).write_bytes(contents)
    return str(folder)


def _watch_own_servers(options: ClaudeAgentOptions) -> bool:
    """Their tools work in this process, which Claude Code's hooks do not cover."""
    servers: Any = options.mcp_servers.values() if isinstance(options.mcp_servers, dict) else ()
    own = [server["instance"] for server in servers if server.get("type") == "sdk"]
    for server in own:
        middleware = getattr(server, "middleware", None)
        if middleware is None:
            warn_once(
                "the work of in-process tools is tied to their calls only with mcp 2 or later"
            )
        elif _serve not in middleware:
            middleware.append(_serve)
    return bool(own)


async def _note_call(event: HookInput, id: str | None, _: HookContext) -> HookJSONOutput:
    if event["hook_event_name"] == "PreToolUse" and "prompt_id" in event:
        _waiting[event["tool_use_id"]] = (event["prompt_id"], event["tool_name"])
        # Those that were denied, or were another server's, are never taken out.
        if len(_waiting) > _WAITING_LIMIT:
            _waiting.pop(next(iter(_waiting)), None)
    return {}


async def _serve(request: Any, go_on: Callable[[Any], Awaitable[Any]]) -> Any:
    id = (request.meta or {}).get("claudecode/toolUseId", "")
    known = _waiting.pop(id, None) if request.method == "tools/call" else None
    if known is None:
        return await go_on(request)
    turn, tool = known
    with Turn(turn).call(id, tool=tool):
        return await go_on(request)
