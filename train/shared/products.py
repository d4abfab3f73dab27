"""Products of queries with a table of vectors, with gradients written out, since autograd's take most of a step."""

from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import embedding, embedding_bag, pad

ROWS_ROUNDED_TO = 64
CACHED_QUERIES = 512  # their gathered rows stay in the processor's cache


class _Products(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, queries: Tensor, table: Tensor, rows: Tensor) -> Tensor:
        context.save_for_backward(queries, table, rows)
        size = len(queries) if queries.is_cuda else CACHED_QUERIES
        parts = zip(queries.split(size), rows.split(size), strict=True)
        return torch.cat([(embedding(own, table) * part[:, None]).sum(2) for part, own in parts])

    @staticmethod
    def backward(context: Any, slopes: Tensor) -> tuple[Tensor, Tensor, None]:
        queries, table, rows = context.saved_tensors
        sorted_rows, order = rows.flatten().sort()
        starts = torch.searchsorted(sorted_rows, torch.arange(len(table), device=rows.device))
        askers, weights = order // rows.shape[1], slopes.flatten()[order]
        return (
            embedding_bag(rows, table, mode="sum", per_sample_weights=slopes),
            embedding_bag(askers, queries, starts, mode="sum", per_sample_weights=weights),
            None,
        )


def products(queries: Tensor, table: Tensor, rows: Tensor) -> Tensor:
    """`(table[rows] * queries[:, None]).sum(2)`, without a tensor of queries by rows by width in memory."""
    return _Products.apply(queries, table, rows)


class _SoftmaxLoss(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, queries: Tensor, table: Tensor, answers: Tensor, offsets: Tensor) -> Tensor:
        kind = queries.device.type
        precision = torch.get_autocast_dtype(kind) if torch.is_autocast_enabled(kind) else queries.dtype
        queries, table = queries.to(precision), table.to(precision)
        with torch.autocast(kind, enabled=False):
            errors = torch.addmm(offsets.to(precision), queries, table.T).softmax(1)
            cells = torch.arange(len(answers), device=answers.device), answers
            loss = -errors[cells].float().clamp(min=1e-30).log().mean()
            errors[cells] -= 1
        context.save_for_backward(queries, table, errors)
        return loss

    @staticmethod
    def backward(context: Any, slope: Tensor) -> tuple[Tensor, Tensor, None, None]:
        queries, table, errors = context.saved_tensors
        scale = slope / len(queries)
        return (errors @ table).to(scale.dtype) * scale, (errors.T @ queries).to(scale.dtype) * scale, None, None


def softmax_loss(queries: Tensor, table: Tensor, answers: Tensor, offsets: Tensor | None = None) -> Tensor:
    """`cross_entropy(queries @ table.T + offsets, answers)`, with the large tensor in the lower precision.

    The table is padded to one of a few heights, since torch compiles a bfloat16 product anew for each shape.
    """
    spare = -len(table) % ROWS_ROUNDED_TO
    offsets = pad(table.new_zeros(len(table)) if offsets is None else offsets, (0, spare), value=-torch.inf)
    return _SoftmaxLoss.apply(queries, pad(table, (0, 0, 0, spare)), answers, offsets)
