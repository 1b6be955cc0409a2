"""Vectors for words to start from, so that a rare word is near its synonyms and translations."""

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from batch import Floats

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def of(words: list[str], counts: list[int], width: int) -> Floats:
    """The main components of what the model makes of each word alone, at a spread of 1."""
    tokenizer, model = AutoTokenizer.from_pretrained(MODEL), AutoModel.from_pretrained(MODEL)
    tokens = tokenizer(words)["input_ids"]
    vectors = np.zeros((len(words), model.config.hidden_size), np.float32)
    lengths = np.array([len(it) for it in tokens])
    with torch.no_grad():
        for length in np.unique(lengths):
            chosen = np.flatnonzero(lengths == length)
            states = model(torch.tensor([tokens[at] for at in chosen])).last_hidden_state
            vectors[chosen] = states.mean(1).numpy()
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    weights = np.sqrt(counts)
    vectors -= np.average(vectors, 0, weights)
    axes = np.linalg.svd(vectors * np.sqrt(weights)[:, None], full_matrices=False)[2]
    main = vectors @ axes[:width].T
    main /= np.sqrt(main.std(0))
    return np.asarray(main / main.std(), np.float32)
