"""Everything that answers a question. Nothing here trains a model or draws a page."""

import ctypes
import os
import platform

# torch, LightGBM and OpenBLAS each keep threads that spin while they wait for work. With the default spin,
# two of them on the same cores, or the app beside a job, run several times slower. Read when each library loads.
os.environ.setdefault("GOMP_SPINCOUNT", "5000")
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")

# A batch of queries fills and frees some 100 MB. By default glibc hands that back to the system each time, and
# fetching it again takes as long as the work. The numbers are mallopt's M_TRIM_THRESHOLD and M_MMAP_THRESHOLD.
if platform.libc_ver()[0] == "glibc":
    for parameter, megabytes in ((-1, 256), (-3, 32)):
        ctypes.CDLL(None).mallopt(parameter, megabytes << 20)
