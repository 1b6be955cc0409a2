"""The tagger's network. tracer/src/claims/extract/tagger/network.rs runs the same one."""

import numpy as np
import torch
from torch import Tensor, from_numpy, nn

from batch import PATH_SCORES, Batch, Indexes
from corpus import KINDS, OUTCOMES

MEANING, STATE, HIDDEN = 48, 48, 64
DROPOUT = 0.3
#: In training, a word loses its spelling and a message the rules' findings this often, so that
#: the network leans on neither alone.
SPELLING_DROPOUT, RULE_DROPOUT = 0.2, 0.15
SPELLINGS = ("word ", "code ", "pair ", "start ", "extension ")


def top(values: Tensor, groups: Indexes, count: int) -> Tensor:
    """The largest values in each group. An empty group's are as good as no claim."""
    index = from_numpy(groups).view(-1, *[1] * (values.dim() - 1)).expand_as(values)
    empty = values.new_full((count, *values.shape[1:]), -30)
    return empty.scatter_reduce(0, index, values, "amax", include_self=False)


def pick(values: Tensor, index: Indexes) -> Tensor:
    return values.index_select(0, from_numpy(index))


class Recurrent(nn.Module):
    """A long short-term memory in each direction, over runs that lie end to end."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.onward, self.backward = nn.LSTM(inputs, STATE), nn.LSTM(inputs, STATE)

    def forward(self, inputs: Tensor, lengths: Indexes) -> Tensor:
        # Padding runs of like length is several times faster than PyTorch's packed sequences.
        starts, sizes = np.cumsum(lengths) - lengths, np.digitize(lengths, [9, 15, 25, 45, 91])
        passes = []
        for memory in (self.onward, self.backward):
            outputs, places, done = [], np.zeros(len(inputs), np.int64), 0
            for size in np.unique(sizes):
                start, length = starts[sizes == size], lengths[sizes == size]
                step = np.arange(length.max())[:, None]
                offset = np.minimum(step, length - 1)
                index = start + (offset if memory is self.onward else length - 1 - offset)
                padded = pick(inputs, index.ravel()).view(*index.shape, -1)
                outputs.append(memory(padded)[0].flatten(0, 1))
                places[index[step < length]] = done + np.flatnonzero(step < length)
                done += index.size
            passes.append(pick(torch.cat(outputs), places))
        return torch.cat(passes, 1)


class Network(nn.Module):
    def __init__(self, features: list[str]) -> None:
        super().__init__()
        self.is_ruling = np.array([it.startswith("rule ") for it in features])
        self.is_spelling = np.array([it.startswith(SPELLINGS) for it in features])
        self.meanings = nn.EmbeddingBag(len(features), MEANING, mode="sum")
        self.rulings = nn.EmbeddingBag(len(features), PATH_SCORES + len(OUTCOMES), mode="sum")
        self.words, self.rows = Recurrent(MEANING), Recurrent(4 * STATE)
        self.path_hidden, self.path = nn.Linear(8 * STATE, HIDDEN), nn.Linear(HIDDEN, PATH_SCORES)
        self.sentence_hidden = nn.Linear(6 * STATE, HIDDEN)
        self.word_hidden = nn.Linear(2 * STATE, HIDDEN)
        self.outcome = nn.Linear(HIDDEN, len(OUTCOMES) + 1)
        self.outcome_word = nn.Linear(MEANING, len(OUTCOMES))
        with torch.no_grad():
            self.meanings.weight.normal_(std=0.1)
            self.start_from_the_rules(features)

    def start_from_the_rules(self, features: list[str]) -> None:
        self.path.bias[:] = torch.tensor([-1.5, -5, -5, -5, -5])
        self.outcome.bias[:] = -2.5
        self.rulings.weight.zero_()
        for score, name in enumerate([*map(str.title, KINDS), "target", *OUTCOMES]):
            for at, feature in enumerate(features):
                if feature.startswith(f"rule here {name}"):
                    self.rulings.weight[at, score] = 2.4 if score == 0 else 4

    def kept_features(self, batch: Batch) -> Indexes:
        if not self.training:
            return np.ones_like(batch.features)
        blind = np.random.rand(len(batch.rows_in_message)) < RULE_DROPOUT
        for counts in (batch.rows_in_message, batch.words_in_row, batch.features_in_word):
            blind = np.repeat(blind, counts)
        blurred = np.random.rand(len(blind)) < SPELLING_DROPOUT
        lost = self.is_ruling[batch.features] & blind | self.is_spelling[batch.features] & blurred
        return np.asarray(~lost, np.int64)

    def drop(self, *parts: Tensor) -> Tensor:
        values = torch.cat(parts, 1)
        if not self.training:
            return values
        return values * ((torch.rand_like(values) > DROPOUT) / (1 - DROPOUT))

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The scores of each path, and those of each sentence."""
        features, kept = from_numpy(batch.features), from_numpy(self.kept_features(batch)).float()
        starts = from_numpy(np.cumsum(batch.features_in_word) - batch.features_in_word)
        meanings = self.meanings(features, starts, kept)
        rulings = self.rulings(features, starts, kept * from_numpy(self.is_ruling)[features])
        words = self.words(self.drop(meanings), batch.words_in_row)

        # A row's first word is in no sentence, so it counts as one of its own, after the others.
        sentence_count, row_count = len(batch.row_of_sentence), len(batch.words_in_row)
        sentence_of_word = sentence_count + np.repeat(np.arange(row_count), batch.words_in_row)
        is_first = np.diff(sentence_of_word, prepend=-1) > 0
        sentence_of_word[~is_first] = np.repeat(np.arange(sentence_count), batch.words_in_sentence)
        row_of_sentence = np.concatenate([batch.row_of_sentence, np.arange(row_count)])
        sentences = top(words, sentence_of_word, len(row_of_sentence))
        rows = top(sentences, row_of_sentence, row_count)
        parents = pick(rows, batch.parent_of_row)
        contexts = self.rows(self.drop(rows, parents), batch.rows_in_message)
        settings = torch.cat(
            [sentences, pick(torch.cat([contexts, parents], 1), row_of_sentence)], 1
        )

        around = self.drop(pick(words, batch.paths), pick(settings, sentence_of_word[batch.paths]))
        paths = self.path(self.drop(self.path_hidden(around).relu()))
        hidden = pick(self.sentence_hidden(self.drop(settings)), sentence_of_word)
        own = self.outcome((self.word_hidden(words) + hidden).relu())
        by_word = own[:, :-1] + own[:, -1:] + self.outcome_word(meanings)
        outcomes = top(by_word, sentence_of_word, len(row_of_sentence))[:sentence_count]
        return (
            paths + pick(rulings, batch.paths)[:, :PATH_SCORES],
            outcomes + pick(rulings, batch.start_of_sentence)[:, PATH_SCORES:],
        )
