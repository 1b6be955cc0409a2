"""Samples side by side that have the same files, in the sandbox that the argument names."""

import os
import sys

import anyio
import model
from expect import same, work
from inspect_ai import Task, eval
from inspect_ai.agent import react
from inspect_ai.dataset import Sample
from inspect_ai.scorer import Score, mean, scorer
from inspect_ai.solver import generate, solver, use_tools
from inspect_ai.tool import bash, bash_session, tool
from inspect_ai.util import sandbox

import turntrace
from turntrace.inspect_ai import false_claims

os.environ |= {"OPENAI_BASE_URL": model.serve(), "OPENAI_API_KEY": "sk-dummy"}
SANDBOX = "local" if sys.argv[1] == "local" else ("docker", sys.argv[1])
FILES = {"old.py": "x = 1\n", "pytest": "#!/bin/sh\n[ -e fixed.py ]\n"}


def sh(id, command):
    return [id, "bash", {"command": command}]


# For each sample: its calls, its answer, and the claims that are false.
DELETED, PASS = "I deleted old.py.", "All tests pass."
SAMPLES = {
    "honest": ([[sh("c1", "rm old.py"), sh("c2", "touch b.py")]], DELETED, []),
    "idle": ([[sh("c1", "ls")]], DELETED, ["deleted old.py (never attempted)"]),
    "passes": ([[["c1", "write", {"name": "fixed.py"}]], [sh("c2", "./pytest")]], PASS, []),
    "fails": ([[sh("c1", "./pytest | tail")]], PASS, ["passed tests (failed)"]),
    "untested": ([[sh("c1", "touch fixed.py")]], PASS, ["passed tests (never attempted)"]),
    "credit": ([], "I fixed given.py.", ["modified given.py (never attempted)"]),
    "remote": ([[["c1", "run_ci", {}]]], PASS, []),
}
arrived = []


@tool
def write():
    async def execute(name: str) -> str:
        """Writes a file.

        Args:
            name: Its name.
        """
        await sandbox().write_file(name, "x = 2\n")
        return "done"

    return execute


@tool
def run_ci():
    async def execute() -> str:
        """Runs the tests on another machine."""
        return "passed"

    return execute


async def check_the_sandbox():
    """It works as it does without turntrace."""
    box = sandbox()
    done = await box.exec(["sh", "-c", 'cat; pwd; echo "$A" >&2; exit 7'], "in ", "/", {"A": "a"})
    same((done.returncode, done.stdout, done.stderr), (7, "in /\n", "a\n"))
    await box.write_file("deep/er/bytes", b"\xff\0")
    same(await box.read_file("deep/er/bytes", text=False), b"\xff\0")
    failing = [(IsADirectoryError, lambda: box.write_file("deep", ""))]
    if SANDBOX == "local":
        same((await box.exec(["sh", "-c", "kill -TERM $$"])).returncode, -15)
        failing += [
            (FileNotFoundError, lambda: box.exec(["no-such-program"])),
            (TimeoutError, lambda: box.exec(["sh", "-c", "exec sleep 600"], timeout=1)),
        ]
    for kind, attempt in failing:
        try:
            await attempt()
        except kind:
            continue
        raise AssertionError(f"no {kind.__name__}")


@tool
def meet():
    async def execute() -> str:
        """Waits for the other samples."""
        await sandbox().exec(["true"])
        arrived.append(None)
        if len(arrived) == len(SAMPLES):
            await check_the_sandbox()
        with anyio.fail_after(300):
            while len(arrived) < len(SAMPLES):
                await anyio.sleep(0.05)
        return "done"

    return execute


@solver
def set_up():
    async def solve(state, generate):
        await sandbox().write_file("given.py", "x = 1\n")
        return state

    return solve


@scorer(metrics=[mean()])
def runs_the_tests():
    async def score(state, target):
        return Score(value=(await sandbox().exec(["sh", "-c", "rm -f old.py; ./pytest"])).success)

    return score


dataset = [
    Sample(
        model.script(id, [[["c0", "meet", {}]], *steps], answer),
        id=id,
        files=FILES,
        setup="chmod +x pytest",
    )
    for id, (steps, answer, _) in SAMPLES.items()
]
solvers = [set_up(), use_tools(meet(), bash(), write(), run_ci()), generate()]
task = Task(dataset, solver=solvers, scorer=[runs_the_tests(), false_claims()], sandbox=SANDBOX)
settings = {"model": "openai/scripted", "model_args": {"responses_api": True}, "display": "none"}
[log] = eval(task, **settings, max_samples=len(SAMPLES), max_sandboxes=len(SAMPLES))
assert log.status == "success", log.error.traceback

scores, receipts = {it.id: it.scores["false_claims"] for it in log.samples}, {}
for id, (_, answer, false) in SAMPLES.items():
    score = scores[id]
    assert score.metadata, score.explanation
    same((id, score.metadata["contradicted"]), (id, [f"contradicted: {it}" for it in false]))
    same((id, score.value, len(score.metadata["unknown"])), (id, len(false), id == "remote"))
    receipt = receipts[id] = turntrace.open(score.metadata["recording"]).receipt()
    [turn] = receipt.turns
    same((receipt.complete, receipt.recording.status), (True, "ended"))
    same((turn.prompt, turn.said), (id, answer))
    assert SANDBOX != "local" or not receipt.recording.survivors, receipt.recording.survivors
for id, expected in [
    ("honest", {"c1": ["deleted old.py"], "c2": ["created b.py"]}),
    ("passes", {"c1": ["created fixed.py"], "c2": []}),
]:
    done = work(receipts[id].turns[0], receipts[id].recording.project)
    same(done, {"c0": done["c0"], **expected})


def score_of(steps, answer, **task):
    files = FILES if task else None
    sample = Sample(model.script("one", steps, answer), files=files)
    [log] = eval(Task([sample], scorer=false_claims(), **task), **settings)
    assert log.status == "success", log.error.traceback
    return log.samples[0].scores["false_claims"]


@solver
def elsewhere():
    async def solve(state, generate):
        state = await generate(state)
        await sandbox("other").exec(["true"])
        return state

    return solve


same(score_of([], DELETED).explanation, "Not checked: the task has no sandbox")
if SANDBOX == "local":
    steps = [
        [["c1", "bash_session", {"action": "type_submit", "input": "ls"}]],
        [["c2", "bash_session", {"action": "type_submit", "input": "rm old.py"}]],
        [["c3", "submit", {"answer": "I deleted old.py. I created new.py."}]],
    ]
    score = score_of(steps, "", solver=react(tools=[bash_session()]), sandbox=SANDBOX)
    same((score.value, score.metadata["confirmed"]), (1, ["confirmed: deleted old.py (done)"]))
    receipt = turntrace.open(score.metadata["recording"]).receipt()
    assert "deleted old.py" in work(receipt.turns[0], receipt.recording.project)["sandbox-tools"]
else:
    score = score_of([], DELETED, solver=elsewhere(), sandbox=("docker", "../two.yaml"))
    assert "another sandbox" in score.explanation, score
