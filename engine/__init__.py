"""Everything that answers a question. Nothing here trains a model or draws a page."""

import os

# torch, LightGBM and OpenBLAS each keep threads that spin while they wait for work. With the default spin,
# two of them on the same cores, or the app beside a job, run several times slower. Read when each library loads.
os.environ.setdefault("GOMP_SPINCOUNT", "5000")
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
