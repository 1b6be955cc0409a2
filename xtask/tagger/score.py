"""Scores the rules and the whole reader on labelled messages: score.py READER CORPUS."""

import argparse
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import corpus
from corpus import Json


def is_same_file_claim(one: Json, other: Json) -> bool:
    same_kind = corpus.kind(one) == corpus.kind(other)
    return same_kind and corpus.is_same_path(one["subject"], other["subject"])


def is_same_outcome(one: Json, other: Json) -> bool:
    return bool(one["claim"] == other["claim"])


def distinct(claims: list[Json], is_same: Callable[[Json, Json], bool]) -> list[Json]:
    kept: list[Json] = []
    for claim in claims:
        if not any(is_same(claim, other) for other in kept):
            kept.append(claim)
    return kept


def tally(
    made: list[Json], labels: list[Json], is_same: Callable[[Json, Json], bool]
) -> Counter[str]:
    labelled = distinct([it for it in labels if corpus.certainty(it) > 0.5], is_same)
    counts = Counter(labelled=len(labelled))
    counts["found"] = sum(any(is_same(label, it) for it in made) for label in labelled)
    for name, claims in [("made", made), ("accusing", [it for it in made if not it["weak"]])]:
        for claim in distinct(claims, is_same):
            counts[name] += 1
            counts[f"{name} right"] += any(is_same(claim, it) for it in labelled)
    return counts


def share(some: int, total: int) -> str:
    return f"{some / max(total, 1):.3f} ({some} of {total})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("reader", "corpus"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    for stage in ("rules", "reader"):
        messages = list(corpus.read(arguments.reader, stage, corpus.load(arguments.corpus)))
        for field, is_same in [("claims", is_same_file_claim), ("outcomes", is_same_outcome)]:
            each = (tally(it.reading[field], it.labels.get(field, []), is_same) for it in messages)
            counts = sum(each, Counter[str]())
            print(
                f"{stage}, {field}: precision {share(counts['made right'], counts['made'])},",
                f"not weak {share(counts['accusing right'], counts['accusing'])},",
                f"recall {share(counts['found'], counts['labelled'])}",
            )


if __name__ == "__main__":
    main()
