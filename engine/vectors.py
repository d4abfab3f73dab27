"""faiss, in this module only and imported late: on macOS its OpenMP runtime clashes with torch's."""

import numpy as np

from engine.arrays import Floats, Ints


def kmeans(vectors: Floats, count: int, seed: int) -> Ints:
    """Each vector's cluster."""
    import faiss

    vectors = np.ascontiguousarray(vectors, np.float32)
    clustering = faiss.Kmeans(vectors.shape[1], min(count, len(vectors)), seed=seed, min_points_per_centroid=1)
    clustering.train(vectors)
    return clustering.assign(vectors)[1]


def nearest(queries: Floats, vectors: Floats, count: int) -> tuple[Floats, Ints]:
    """For each query, the highest inner products and their rows; -1 where there are too few vectors."""
    import faiss

    queries, vectors = (np.ascontiguousarray(rows, np.float32) for rows in (queries, vectors))
    return faiss.knn(queries, vectors, count, faiss.METRIC_INNER_PRODUCT)
