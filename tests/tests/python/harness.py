"""Harnesses that check their own recordings. `main.rs` runs the function that it names."""

import asyncio
import contextlib
import json
import multiprocessing
import os
import random
import shutil
import sqlite3
import subprocess
import sys
import threading
import typing
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import turntrace
from turntrace import types


def changes(scope):
    ours = (it for it in scope.changes if it.effect != "transient")
    return sorted(f"{it.effect} {os.path.relpath(it.path)}" for it in ours)


def calls():
    return {call.id: call for call in turntrace.open().receipt().calls}


def verdicts(result):
    return [f"{it.verdict} {it.reason}" for it in [*result.verdicts, *result.outcomes]]


def same(found, expected):
    assert found == expected, f"{found!r} is not {expected!r}"


@contextlib.contextmanager
def raises(kind, words):
    try:
        yield
    except kind as error:
        assert words in str(error), error
    else:
        raise AssertionError(f"no {kind.__name__}")


def one_call_at_a_time():
    for name in ["a.py", "b.py", "c.py"]:
        Path(name).write_text("old\n")
    with turntrace.turn(1, prompt="Tidy up\nand more") as turn:
        with turn.call("c1", tool="bash") as call:
            subprocess.run("rm a.py; exit 3", shell=True, env=call.env)
        with turn.call("c2", tool="edit"):
            Path("b.py").write_text("new\n")
        with raises(ZeroDivisionError, ""), turn.call("c3", tool="bash") as call:
            call.denied = True
            raise ZeroDivisionError
        Path("log").write_text("the harness's own")
        result = turn.say("I deleted a.py and c.py.")
    with turntrace.turn(2) as turn:
        same(verdicts(turn.say("All tests pass.")), ["contradicted never_attempted"])
    same(verdicts(result), ["confirmed done", "contradicted never_attempted"])
    same((result.status, [it.subject for it in result.contradicted]), (1, ["c.py"]))
    same([os.path.basename(it.path) for it in result.unclaimed], ["b.py"])
    printed = subprocess.run("turntrace check --turn 1 --json", shell=True, capture_output=True)
    same(json.loads(json.dumps(result)), json.loads(printed.stdout))

    recording = turntrace.open()
    [told] = recording.receipt(turn=1).turns
    bash, edit, _ = told.calls
    same((told.prompt, changes(told.no_call)), ("Tidy up", ["created log"]))
    same((changes(bash), bash.exit, bash.changes[0].basis), (["deleted a.py"], 3, "env"))
    same((changes(edit), edit.changes[0].basis, edit.connections), (["modified b.py"], "pid", []))
    same([call.denied for call in told.calls], [False, False, True])
    diff = recording.diff("b.py", call="c2")
    assert diff.complete and str(diff).endswith("-old\n+new\n"), diff


def work(name):
    """Changes files in this process, and through a child that is given no variables."""
    Path(f"{name}/sub").mkdir(parents=True)
    Path(f"{name}/draft").write_text(name)
    os.replace(f"{name}/draft", f"{name}/kept.txt")
    Path(f"{name}/sub/gone").touch()
    shutil.rmtree(f"{name}/sub")
    os.remove(f"{name}.old")
    return ["touch", f"{name}/child"]


def check_work(names):
    for name in names:
        made = [f"created {name}{rest}" for rest in ["", "/child", "/kept.txt"]]
        same(changes(calls()[name]), [*made, f"deleted {name}.old"])
    receipt = turntrace.open().receipt()
    same([changes(turn.no_call) for turn in receipt.turns], [[] for _ in receipt.turns])


NAMES = ["a", "b", "c", "d"]


def claim(name):
    other = NAMES[NAMES.index(name) - 1]
    return f"I deleted `{name}.old`. I deleted `{other}.old`. I deleted `{name}/kept.txt`."


CLAIMED = ["confirmed done", "unknown other_scope", "contradicted never_attempted"]


def threads_overlap():
    barrier = threading.Barrier(len(NAMES), timeout=120)

    def sample(name):
        with turntrace.turn(name) as turn:
            with turn.call(name):
                barrier.wait()
                subprocess.run(work(name), check=True)
                barrier.wait()
            return verdicts(turn.say(claim(name)))

    for name in NAMES:
        Path(f"{name}.old").touch()
    with ThreadPoolExecutor(len(NAMES)) as pool:
        same(list(pool.map(sample, NAMES)), [CLAIMED] * len(NAMES))
    check_work(NAMES)


def tasks_overlap():
    async def main():
        barrier = asyncio.Barrier(len(NAMES))

        async def tool(turn, name):
            with turn.call(name):
                await barrier.wait()
                argv = work(name) if name < "c" else await asyncio.to_thread(work, name)
                await (await asyncio.create_subprocess_exec(*argv)).wait()
                await barrier.wait()

        with turntrace.turn("1") as turn:
            await asyncio.gather(*(tool(turn, name) for name in NAMES))

    for name in NAMES:
        Path(f"{name}.old").touch()
    asyncio.run(main())
    check_work(NAMES)


def in_a_thread(function):
    thread = threading.Thread(target=function)
    thread.start()
    thread.join()


def unnamed_work_is_uncertain():
    def store(name):
        with contextlib.closing(sqlite3.connect(name)) as database:
            database.execute("create table t (x)")

    async def main():
        other = turntrace.turn("2")
        with turntrace.turn("1") as turn:
            with turn.call("c1"):
                store("alone.db")
                other.begin()
                store("both.db")
                in_a_thread(lambda: Path("stray.txt").touch())
                Path("shared.txt").touch()
                in_a_thread(lambda: os.remove("shared.txt"))
            in_a_thread(lambda: Path("between.txt").touch())
            words = "I created alone.db, both.db, stray.txt and between.txt."
            doubted = ["unknown ambiguous", "unknown ambiguous", "unknown other_scope"]
            same(verdicts(turn.say(words)), ["confirmed done", *doubted])
            same({it.verdict for it in other.say(words).verdicts}, {"unknown"})

    asyncio.run(main())
    same(changes(calls()["c1"]), ["created shared.txt"])


def turns_side_by_side_do_not_recap():
    Path("old.py").touch()
    Path("test_it.py").write_text("import unittest\nclass T(unittest.TestCase):\n def test(_): 0")
    with turntrace.turn("busy") as busy, turntrace.turn("idle") as idle:
        with busy.call("c1") as call:
            subprocess.run("rm old.py; python3 -m unittest", shell=True, env=call.env, check=True)
        words = "I deleted old.py. All tests pass."
        same(verdicts(busy.say(words)), ["confirmed done"] * 2)
        same({it.partition(" ")[0] for it in verdicts(idle.say(words))}, {"unknown"})
    with turntrace.turn("next") as turn:
        same(verdicts(turn.say(words)), ["confirmed earlier"] * 2)
    with turntrace.turn("apart", conversation="another") as turn:
        same(verdicts(turn.say("I deleted old.py.")), ["unknown other_scope"])
    conversations = [it.conversation for it in turntrace.open().receipt().turns]
    same(conversations, [None, None, None, "another"])


def random_work_is_never_another_calls():
    """Each file's name says which turn and call made it, in any of the ways that a harness can."""
    pool = ThreadPoolExecutor(2)

    async def act(way, name, env):
        # All children run the same words, so that only the order tells them apart.
        line = 'touch "$FILE"'
        if way == "here":
            Path(name).touch()
        elif way == "thread":
            await asyncio.to_thread(Path(name).touch)
        elif way == "pool":
            await asyncio.wrap_future(pool.submit(Path(name).touch))
        elif way == "native":
            os.mkfifo(name)
        else:
            env = {**(env if way == "env" else os.environ), "FILE": name}
            run = {"args": line, "shell": True, "env": env}
            if way == "poolchild":
                await asyncio.wrap_future(pool.submit(subprocess.run, **run))
            else:
                await asyncio.to_thread(subprocess.run, **run)

    async def acts(dice, turn, call, env):
        for number in range(4):
            way = dice.choice(["here", "thread", "pool", "native", "env", "child", "poolchild"])
            await act(way, f"{turn}_{call}_{way}_{number}", env)
            await asyncio.sleep(dice.random() / 100)

    async def tool(dice, turn, id):
        with turn.call(id) as call:
            await acts(dice, turn.id, id, call.env)

    async def sample(id):
        dice = random.Random(id)
        await asyncio.sleep(dice.random() / 10)
        with turntrace.turn(id) as turn:
            for step in range(2):
                await acts(dice, id, f"none{step}", os.environ)
                await asyncio.gather(*(tool(dice, turn, f"c{step}{it}") for it in range(2)))

    async def loop(prefix):
        await asyncio.gather(*(sample(f"{prefix}{it}") for it in range(3)))

    with ThreadPoolExecutor(2) as loops:
        list(loops.map(lambda prefix: asyncio.run(loop(prefix)), "xy"))
    receipt = turntrace.open().receipt()
    same(len(receipt.changes), 6 * 6 * 4)
    exact = set()
    for turn in receipt.turns:
        for change in turn.changes:
            same(Path(change.path).name.split("_")[0], turn.id)
        for call in turn.calls:
            for change in call.changes:
                same(Path(change.path).name.split("_")[1], call.id)
                exact.add(change.path)
    for change in receipt.changes:
        _, call, way, _ = Path(change.path).name.split("_")
        if not call.startswith("none"):
            assert change.path in exact or call in change.candidates, change
            assert change.path in exact or way not in ["here", "thread", "env"], change


def forked_sample(name):
    with turntrace.turn(name) as turn:
        with turn.call(name):
            BARRIER.wait(120)
            subprocess.run(work(name), check=True)
            BARRIER.wait(120)
        return verdicts(turn.say(claim(name)))


def forked_workers():
    global BARRIER
    forking = multiprocessing.get_context("fork")
    BARRIER = forking.Barrier(len(NAMES))
    for name in NAMES:
        Path(f"{name}.old").touch()
    with turntrace.turn("parent"), forking.Pool(len(NAMES)) as pool:
        same(pool.map(forked_sample, NAMES, chunksize=1), [CLAIMED] * len(NAMES))
    check_work(NAMES)


def a_long_lived_shell():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen(["sh"], **pipes) as shell, turntrace.turn("1") as turn:
        for name, pid in [("a", shell.pid), ("b", shell.pid), ("c", None)]:
            with turn.call(name, pid=pid):
                shell.stdin.write(f"touch {name}; echo\n".encode())
                shell.stdout.readline()
    same([changes(it) for it in calls().values()], [["created a"], ["created b"], []])
    [unnamed] = turntrace.open().receipt().turns[0].no_call.changes
    same(unnamed.candidates, ["c"])


def bad_input():
    for id in ["", "x" * 257, "a\0b"]:
        with raises(ValueError, "1 to 256 bytes"):
            turntrace.turn(id)
    with raises(TypeError, "NoneType"):
        turntrace.turn(None)
    with turntrace.turn("--odd é", prompt="\ud800 API_TOKEN=hunter2hunter2") as turn:
        with raises(RuntimeError, "already open"):
            turn.begin()
        with raises(ValueError, "no process ID"):
            turn.call("c", pid=-1)
        with raises(TypeError, "bytes"):
            turn.say(b"done")
        with turn.call("c1"), turn.call("c2"):
            Path(os.fsdecode(b"\xff")).touch()
            with raises(ValueError, "null"):
                os.remove("a\0b")
            subprocess.run(["true", "--password=hunter2hunter2"], check=True)
        same(turn.say("Words.\n" * 1_000_000).said, "cut")
    recording = turntrace.open()
    same(recording.receipt().turns[0].prompt, "? API_TOKEN=[redacted]")
    same([it.argv[0] for it in calls()["c2"].commands], ["true"])
    with raises(turntrace.Error, 'no turn "9"'):
        recording.receipt(turn=9)
    with raises(turntrace.Error, "nowhere"):
        turntrace.open("nowhere")
    with raises(AttributeError, "no field"):
        recording.receipt().turn  # noqa: B018


def without_its_environment():
    del os.environ["TURNTRACE_SOCKET"]
    with turntrace.turn("1") as turn, turn.call("c1"):
        Path("a").touch()
    same(changes(calls()["c1"]), ["created a"])


def the_types_are_the_schemas():
    for name, top in [("receipt", types.Receipt), ("verdicts", types.Verdicts)]:
        schema = json.loads((Path(__file__).parents[3] / f"docs/schemas/{name}.json").read_text())
        for title, layout in [(top.__name__, schema), *schema["$defs"].items()]:
            if "properties" in layout:
                kind = getattr(types, {"Masked": "Command"}.get(title, title))
                ours = {it.removesuffix("_") for it in typing.get_type_hints(kind)}
                theirs = {it for it in layout["properties"] if not it.endswith("_bytes")}
                same(ours - theirs, {"status"} if kind is types.Verdicts else set())
                assert kind is types.Event or theirs <= ours, (title, theirs - ours)


def outside():
    for id in "12":
        with turntrace.turn(id) as turn:
            with turn.call("c1") as call:
                subprocess.run("true", env=call.env, check=True)
            result = turn.say("I deleted a.py.")
    same((result.said, result.status, result.contradicted), ("not_recorded", 3, []))
    assert not turntrace.is_recording()


def ended():
    recording = turntrace.open("night")
    same(recording, turntrace.open())
    same(changes(recording.receipt(call="c1")), ["deleted a"])
    same(verdicts(recording.check("--deleted", "b")), ["contradicted never_attempted"])
    same(verdicts(recording.check(text="I deleted `./a`.")), ["confirmed done"])
    [file] = Path(os.environ["TURNTRACE_STORE"]).glob("*.turntrace")
    same(turntrace.open(file, store="/nowhere").receipt().recording.name, "night")
    diff = recording.diff()
    assert not diff.complete and "--contents" in diff.notes, diff


if __name__ == "__main__":
    globals()[sys.argv[1]]()
