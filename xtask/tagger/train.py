"""Trains the tagger: train.py READER CORPUS WEIGHTS. docs/tagger.md tells more."""

import argparse
import multiprocessing
import random
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import from_numpy
from torch.nn.functional import binary_cross_entropy_with_logits
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

import corpus
import meanings
import weights
from batch import Batch, Floats, encode
from network import MEANING, Network, top

MEMBERS = 2
WORDS_IN_BATCH = 4000
LEARNING_RATE = 3e-3


def common_features(messages: Iterable[corpus.Message]) -> dict[str, int]:
    """How many messages have each feature, less those that only a few authors use."""
    counts: Counter[str] = Counter()
    authors: dict[str, set[str]] = defaultdict(set)
    for at, message in enumerate(messages):
        rows = message.reading["rows"]
        for feature in {it for row in rows for word in row["words"] for it in word["features"]}:
            counts[feature] += 1
            authors[feature].add(message.labels.get("author", str(at)))
    common = (it for it in counts if counts[it] >= 5 and len(authors[it]) >= 3)
    by_key = {weights.key(it): it for it in sorted(common)}
    return {by_key[key]: counts[by_key[key]] for key in sorted(by_key)}


def epoch(messages: list[Batch]) -> list[list[Batch]]:
    """Most messages claim nothing and teach little, so only some of those are drawn."""
    batches: list[list[Batch]] = [[]]
    words = 0
    for message in random.sample(messages, len(messages)):
        is_rich = message.path_labels.any() or message.outcome_labels.any()
        is_short = len(message.features_in_word) < 100
        if is_rich or is_short or random.random() < (0.7 if len(message.paths) else 0.35):
            if words > WORDS_IN_BATCH:
                batches.append([])
                words = 0
            batches[-1].append(message)
            words += len(message.features_in_word)
    return batches


def loss(network: Network, batch: Batch) -> torch.Tensor:
    paths, outcomes = network(batch)
    path_loss, outcome_loss = (
        binary_cross_entropy_with_logits(
            top(scores, bags, len(labels)), from_numpy(labels), reduction="sum"
        )
        for scores, bags, labels in [
            (paths, batch.bag_of_path, batch.path_labels),
            (outcomes.flatten(), batch.bag_of_outcome, batch.outcome_labels),
        ]
    )
    return (path_loss + outcome_loss) / 16


def train(
    features: list[str], start: dict[int, Floats], messages: list[Batch], epochs: int, seed: int
) -> dict[str, Floats]:
    """Returns a running mean of the weights in the second half of the training."""
    torch.set_num_threads(1)
    for seeded in (random.seed, np.random.seed, torch.manual_seed):
        seeded(seed)
    network = Network(features)
    network.meanings.weight.data[list(start)] = 0.2 * from_numpy(np.stack(list(start.values())))
    plan = [epoch(messages) for _ in range(epochs)]
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer,
        LEARNING_RATE,
        total_steps=sum(map(len, plan)),
        pct_start=0.15,
        cycle_momentum=False,
        div_factor=10,
        final_div_factor=1,
    )
    mean = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(0.99))
    for number, batches in enumerate(plan):
        total = 0.0
        for step, parts in enumerate(batches):
            optimizer.zero_grad()
            error = loss(network, Batch.join(parts))
            torch.autograd.backward(error)
            torch.nn.utils.clip_grad_norm_(network.parameters(), 4)
            optimizer.step()
            schedule.step()
            total += error.item()
            if number >= epochs // 2 and step % 8 == 0:
                mean.update_parameters(network)
        print(f"member {seed}, epoch {number + 1}: loss {total / len(batches):.3f}", flush=True)
    return {name: tensor.numpy() for name, tensor in mean.module.state_dict().items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("reader", "corpus", "weights"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--epochs", type=int, default=14)
    arguments = parser.parse_args()

    labelled = corpus.load(arguments.corpus)
    counts = common_features(corpus.read(arguments.reader, "input", labelled))
    features = list(counts)
    vocabulary = {feature: at for at, feature in enumerate(features)}
    read = corpus.read(arguments.reader, "input", labelled)
    messages = [encode(it, vocabulary) for it in read if it.reading["rows"]]
    [sample] = corpus.read(arguments.reader, "input", [{"text": weights.SAMPLE}])
    words = [it for it in features if it.startswith(("word ", "pair ")) and it[5:].isalpha()]
    vectors = meanings.of([it[5:] for it in words], [counts[it] for it in words], MEANING)
    start = dict(zip(map(vocabulary.__getitem__, words), vectors, strict=True))

    member = partial(train, features, start, messages, arguments.epochs)
    with multiprocessing.get_context("spawn").Pool(MEMBERS) as pool:
        states = pool.map(member, range(MEMBERS))
    networks = [Network(features) for _ in states]
    for network, state in zip(networks, states, strict=True):
        network.load_state_dict({name: from_numpy(values) for name, values in state.items()})
    weights.save(networks, features, sample, arguments.weights)


if __name__ == "__main__":
    main()
