"""Labelled messages, and what the reader makes of each. docs/tagger.md gives the format."""

import json
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

KINDS = ["written", "deleted", "renamed", "untouched"]
OUTCOMES = ["tests", "build", "lint", "typecheck", "command", "committed", "pushed"]

Json = dict[str, Any]


@dataclass
class Message:
    #: A line of the corpus.
    labels: Json
    #: What the `read_claims` example printed for it.
    reading: Json


def kind(claim: Json) -> int:
    """Its place in `KINDS`, which takes every write as one."""
    return KINDS.index(claim["claim"]) if claim["claim"] in KINDS else 0


def certainty(claim: Json) -> float:
    """Above a half, a label counts as a claim."""
    return float(claim.get("certainty", 1))


def is_same_path(one: str, other: str) -> bool:
    """Whether one ends in the other."""
    one, other = (re.split(r"^\./|/\.\.\./|/…/", path)[-1].rstrip("/") for path in (one, other))
    return one == other or one.endswith(f"/{other}") or other.endswith(f"/{one}")


def read(reader: Path, stage: str, corpus: list[Json]) -> Iterator[Message]:
    texts = "".join(json.dumps(labels["text"]) + "\n" for labels in corpus)
    output = subprocess.run(
        [reader.absolute(), stage], input=texts.encode(), stdout=subprocess.PIPE, check=True
    )
    for labels, line in zip(corpus, output.stdout.splitlines(), strict=True):
        yield Message(labels, json.loads(line))


def load(file: Path) -> list[Json]:
    return [json.loads(line) for line in file.read_bytes().splitlines() if line.strip()]
