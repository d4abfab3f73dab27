"""Each query's inner products with a few rows of a table, without a tensor of queries x rows x width in memory."""

from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import embedding, embedding_bag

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
    """`(table[rows] * queries[:, None]).sum(2)`, about four times as fast with its gradient."""
    return _Products.apply(queries, table, rows)
