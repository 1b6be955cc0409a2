"""Prints, in turn, the nanoseconds of a call's two marks from Python and as two processes."""

import subprocess
import time

import turntrace

with turntrace.turn("1") as turn:
    for number in range(300):
        start = time.perf_counter_ns()
        with turn.call(f"python-{number}", tool="edit"):
            pass
        middle = time.perf_counter_ns()
        for verb in ["begin", "end"]:
            words = ["mark", verb, "--turn=1", f"--call=process-{number}", "--tool=edit"]
            subprocess.run(["turntrace", *words], check=True)
        print(middle - start, time.perf_counter_ns() - middle, sep="\n")
