"""Messages as arrays."""

from dataclasses import dataclass, fields
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from corpus import KINDS, OUTCOMES, Json, Message, certainty, is_same_path, kind

#: A path is scored for each kind, and for being the target of a rename.
PATH_SCORES = len(KINDS) + 1

Indexes: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float32]


@dataclass
class Batch:
    """One message, or several end to end.

    A label does not say which mention of a path, or which sentence of a line, makes its claim. So
    those are put in one bag, and the highest score in the bag is held against the label.
    """

    features: Indexes
    features_in_word: Indexes
    words_in_row: Indexes
    rows_in_message: Indexes
    parent_of_row: Indexes
    row_of_sentence: Indexes
    start_of_sentence: Indexes
    words_in_sentence: Indexes
    #: The words that have a name.
    paths: Indexes
    bag_of_path: Indexes
    path_labels: Floats
    #: For each sentence, one for each outcome.
    bag_of_outcome: Indexes
    outcome_labels: Floats

    @staticmethod
    def join(batches: list["Batch"]) -> "Batch":
        counted_by = {
            "parent_of_row": "words_in_row",
            "row_of_sentence": "words_in_row",
            "start_of_sentence": "features_in_word",
            "paths": "features_in_word",
            "bag_of_path": "paths",
            "bag_of_outcome": "bag_of_outcome",
        }
        joined = {}
        for field in fields(Batch):
            parts = [getattr(batch, field.name) for batch in batches]
            if counted := counted_by.get(field.name):
                starts = np.cumsum([0] + [len(getattr(batch, counted)) for batch in batches])
                parts = [part + start for part, start in zip(parts, starts, strict=False)]
            joined[field.name] = np.concatenate(parts)
        return Batch(**joined)


def encode(message: Message, vocabulary: dict[str, int]) -> Batch:
    rows = message.reading["rows"]
    words = [word for row in rows for word in row["words"]]
    features = [[vocabulary[it] for it in word["features"] if it in vocabulary] for word in words]
    paths = [at for at, word in enumerate(words) if word["name"]]
    lengths = [
        sum(word["sentence"] == index for word in row["words"][1:])
        for row in rows
        for index in range(len(row["sentences"]))
    ]
    sentences = [(at, text) for at, row in enumerate(rows) for text in row["sentences"]]
    return Batch(
        indexes([feature for word in features for feature in word]),
        indexes([len(word) for word in features]),
        indexes([len(row["words"]) for row in rows]),
        indexes([len(rows)]),
        indexes([row["parent"] for row in rows]),
        indexes([at for at, _ in sentences]),
        indexes([at for at, word in enumerate(words) if word["features"][:1] == ["sentence"]]),
        indexes(lengths),
        indexes(paths),
        *path_bags([words[at]["name"] for at in paths], message.labels.get("claims", [])),
        *outcome_bags([text for _, text in sentences], message.labels.get("outcomes", [])),
    )


def indexes(values: list[int]) -> Indexes:
    return np.array(values, dtype=np.int64)


def path_bags(names: list[str], claims: list[Json]) -> tuple[Indexes, Floats]:
    bags = indexes([names.index(name) for name in names])
    labels = np.zeros((len(names), PATH_SCORES), np.float32)
    labelled = {claim["subject"] for claim in claims}
    for claim in claims:
        for path, score in [(claim["subject"], kind(claim)), (claim.get("to"), len(KINDS))]:
            found = [
                at
                for at, name in enumerate(names)
                if path and (name == path or (name not in labelled and is_same_path(name, path)))
            ]
            if found:
                bags[found] = bags[found[0]]
                labels[bags[found[0]], score] = certainty(claim)
    return bags, labels


def outcome_bags(sentences: list[str], outcomes: list[Json]) -> tuple[Indexes, Floats]:
    bags = np.arange(len(sentences) * len(OUTCOMES)).reshape(-1, len(OUTCOMES))
    labels = np.zeros(bags.size, np.float32)
    spelled = [letters(sentence) for sentence in sentences]
    for outcome in outcomes if sentences else []:
        line, score = letters(outcome.get("line", "")), OUTCOMES.index(outcome["claim"])
        found = [at for at, sentence in enumerate(spelled) if overlaps(sentence, line)]
        found = found or list(range(len(sentences)))
        bags[found, score] = bags[found[0], score]
        labels[bags[found[0], score]] = certainty(outcome)
    return bags.ravel(), labels


def letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))


def overlaps(sentence: str, line: str) -> bool:
    """Whether the sentence is in the line, or runs on past it, by more than chance."""
    if sentence in line:
        return len(sentence) >= min(6, len(line) / 2) > 0
    return line in sentence and len(line) >= len(sentence) / 5
