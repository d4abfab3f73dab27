"""Texts as rows of token ids."""

from collections.abc import Sequence

import numpy as np
from tokenizers import Tokenizer

from engine.arrays import Ints

PADDING = -1


def token_rows(tokenizer: Tokenizer, texts: Sequence[str], most: int) -> Ints:
    """Each text's first tokens, without special ones, padded to one width."""
    rows = [encoding.ids[:most] for encoding in tokenizer.encode_batch(list(texts), add_special_tokens=False)]
    padded = np.full((len(rows), max([1, *map(len, rows)])), PADDING, np.int32)
    for target, row in zip(padded, rows, strict=True):
        target[: len(row)] = row
    return padded


def joined(*parts: Ints | int) -> tuple[Ints, Ints]:
    """Rows of tokens, and single tokens, end to end with the padding moved last; and each token's part."""
    count = max(len(part) for part in parts if isinstance(part, np.ndarray))
    blocks = [part if isinstance(part, np.ndarray) else np.full((count, 1), part) for part in parts]
    tokens = np.concatenate(blocks, axis=1, dtype=np.int64)
    owners = np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks])
    order = np.argsort(tokens == PADDING, axis=1, kind="stable")[:, : (tokens != PADDING).sum(axis=1).max(initial=1)]
    tokens = np.take_along_axis(tokens, order, axis=1)
    return tokens, np.where(tokens == PADDING, PADDING, owners[order])


def plain_tokenizer(definition: str) -> Tokenizer:
    """From its JSON. It neither pads nor cuts, and reads a name such as [SEP] as ordinary text."""
    tokenizer = Tokenizer.from_str(definition)
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.encode_special_tokens = True
    return tokenizer
