"""Two queries at once, and a client with two turns, on the Claude Code that the SDK bundles."""

import asyncio
import os
from pathlib import Path

import model
from claude_agent_sdk import (
    ClaudeAgentOptions,
    ClaudeSDKClient,
    HookMatcher,
    create_sdk_mcp_server,
    query,
    tool,
)
from expect import changes, same, verdicts, work

import turntrace
from turntrace.claude_agent_sdk import traced

os.environ["ANTHROPIC_BASE_URL"] = model.serve()
os.environ["ANTHROPIC_API_KEY"] = "sk-dummy"
os.environ["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
both, heard = asyncio.Barrier(2), []


@tool("note", "Makes a file", {"name": str})
async def note(arguments):
    await both.wait()
    Path(arguments["name"]).touch()
    await both.wait()
    return {"content": []}


async def own_hook(event, id, context):
    heard.append(id)
    return {}


OPTIONS = ClaudeAgentOptions(
    allowed_tools=["Bash", "Write", "mcp__own__note"],
    mcp_servers={"own": create_sdk_mcp_server("own", tools=[note])},
    hooks={"PreToolUse": [HookMatcher(hooks=[own_hook])]},
)


async def one(name):
    steps = [
        [[f"toolu_{name}1", "Bash", {"command": f"rm {name}.old"}]],
        [[f"toolu_{name}2", "Write", {"file_path": os.path.abspath(f"{name}.new"), "content": ""}]],
        [[f"toolu_{name}3", "mcp__own__note", {"name": f"{name}.note"}]],
    ]
    answer = f"I deleted `{name}.old` and `keep.py`."
    async for _ in query(prompt=model.script(name, steps, answer), options=traced(OPTIONS)):
        pass


async def main():
    await asyncio.gather(one("a"), one("b"))
    async with ClaudeSDKClient(traced(traced(OPTIONS))) as client:
        for title, steps in [("c", [[["toolu_c", "Bash", {"command": "rm c.old"}]]]), ("d", [])]:
            await client.query(model.script(title, steps, "I deleted `c.old`."))
            async for _ in client.receive_response():
                pass


for name in ["a.old", "b.old", "c.old", "keep.py"]:
    Path(name).touch()
asyncio.run(main())
recording = turntrace.open()
turns = {turn.prompt: turn for turn in recording.receipt().turns}
same(sorted(turns), list("abcd"))
for name in "ab":
    done = [f"deleted {name}.old", f"created {name}.new", f"created {name}.note"]
    same(work(turns[name]), {f"toolu_{name}{at}": [it] for at, it in enumerate(done, 1)})
    same(changes(turns[name]), sorted(done))
    said = verdicts(recording.check(turn=turns[name].id))
    same(said, [f"confirmed {name}.old", "contradicted keep.py"])
same(len({turn.conversation for turn in turns.values()}), 3)
same([it.reason for it in recording.check(turn=turns["d"].id).verdicts], ["earlier"])
same((len(heard), OPTIONS.plugins), (7, []))
