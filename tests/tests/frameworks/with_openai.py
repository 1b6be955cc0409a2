"""Runs side by side, with parallel calls of every kind of local tool."""

import asyncio
import dataclasses
import os
import subprocess
import sys
from pathlib import Path

import agents
import model
from expect import same, verdicts, work

import turntrace
from turntrace.openai_agents import Runner

os.environ |= {"OPENAI_BASE_URL": model.serve(), "OPENAI_API_KEY": "sk-dummy"}
agents.set_trace_processors([])
agents.set_tracing_disabled(sys.argv[1] == "untraced")
four, heard = asyncio.Barrier(4), []


@agents.function_tool
async def note(name: str) -> str:
    await four.wait()
    Path(name).touch()
    await four.wait()
    return "done"


@agents.function_tool(failure_error_function=None)
def bash(command: str) -> str:
    return subprocess.run(command, shell=True, check=True, capture_output=True, text=True).stdout


async def shell(request):
    await (await asyncio.create_subprocess_shell(request.data.action.commands[0])).wait()
    return "done"


class Editor:
    def create_file(self, operation):
        Path(operation.path).write_text(operation.diff)


class Own(agents.RunHooks):
    async def on_agent_start(self, context, agent):
        heard.append("start")

    async def on_tool_end(self, context, agent, tool, result):
        heard.append(tool.name)


helper = agents.Agent("helper", tools=[bash])
tools = [note, bash, agents.ShellTool(executor=shell), agents.ApplyPatchTool(editor=Editor())]
agent = agents.Agent("main", tools=[*tools, helper.as_tool("ask", "Asks")], handoffs=[helper])


def prompt(name):
    patch = {"operation": {"type": "create_file", "path": f"{name}.patch", "diff": "+x\n"}}
    steps = [
        [[f"{name}{at}", "note", {"name": f"{name}.{at}"}] for at in (1, 2)],
        [
            [f"{name}{at}", "shell_call", {"action": {"commands": [f"touch {name}.{at}"]}}]
            for at in (3, 4)
        ],
        [[f"{name}5", "apply_patch_call", patch]],
        [[f"{name}6", "transfer_to_helper", {}]],
        [[f"{name}7", "bash", {"command": f"rm {name}.old"}]],
    ]
    return model.script(name, steps, f"I deleted `{name}.old` and `keep.py`.")


def simple(name, command):
    steps = [[[name, "bash", {"command": command}]]]
    return model.script(name, steps, f"I created `{name}.txt`.")


async def streamed():
    async for _ in Runner.run_streamed(agent, prompt("b")).stream_events():
        pass


async def main():
    await asyncio.gather(Runner.run(agent, prompt("a"), hooks=Own()), streamed())
    try:
        await Runner.run(agent, simple("failed", "false"))
    except agents.UserError:
        heard.append("error")
    with turntrace.turn("mine", prompt="mine") as turn:
        steps = [[["outer", "ask", {"input": simple("inner", "touch inner.txt")}]]]
        await Runner.run(agent, model.script("outer", steps, "I created `inner.txt`."))
        same(verdicts(turn.check()), ["confirmed inner.txt"])


for name in ["a.old", "b.old", "keep.py"]:
    Path(name).touch()
asyncio.run(main())
Runner.run_sync(agent, [{"role": "user", "content": simple("sync", "touch sync.txt")}])
recording = turntrace.open()
turns = {turn.prompt: turn for turn in recording.receipt().turns}
same(sorted(turns), ["a", "b", "failed", "mine", "sync"])
assert all(it.ended_at for turn in turns.values() for it in [turn, *turn.calls])
for name in "ab":
    made = {f"{name}{at}": [f"created {name}.{at}"] for at in (1, 2, 3, 4)}
    made |= {f"{name}5": [f"created {name}.patch"], f"{name}7": [f"deleted {name}.old"]}
    same(work(turns[name]), made)
    said = verdicts(recording.check(turn=turns[name].id))
    same(said, [f"confirmed {name}.old", "contradicted keep.py"])
same((turns["failed"].said, work(turns["failed"])), (None, {"failed": []}))
same(work(turns["sync"]), {"sync": ["created sync.txt"]})
same(verdicts(recording.check(turn=turns["sync"].id)), ["confirmed sync.txt"])
same(heard, ["start", "note", "note", "shell", "shell", "apply_patch", "start", "bash", "error"])


@dataclasses.dataclass
class Report:
    summary: str
    files: int


session, reporter = agents.SQLiteSession("talk"), agent.clone(output_type=Report)
Runner.run_sync(agent, simple("first", "touch first.txt"), session=session)
answer = '{"response": {"summary": "I created `first.txt`.", "files": 1}}'
Runner.run_sync(reporter, model.script("second", [], answer), session=session)
same([it.reason for it in recording.check(turn="last").verdicts], ["earlier"])


def needs_approval(context, action, id):
    return id == "refused"


asking = agents.ShellTool(
    executor=shell, needs_approval=needs_approval, on_approval=lambda *_: {"approve": False}
)
calls = [[id, "shell_call", {"action": {"commands": [f"touch {id}"]}}] for id in ["refused", "ran"]]
Runner.run_sync(agent.clone(tools=[asking]), model.script("asks", [calls], "Done."))
[(id, done)] = work(recording.receipt(turn="last").turns[0]).items()
same((id.partition("_")[0], done), ("shell", ["created ran"]))

hosted = ["hosted", "code_interpreter_call", {"code": "test()", "container_id": "c"}]
steps = [[hosted, ["local", "bash", {"command": "true"}]]]
Runner.run_sync(agent, model.script("hosted", steps, "All tests pass."))
same(
    [(it.verdict, it.reason) for it in recording.check(turn="last").outcomes],
    [("unknown", "not_recorded")],
)
