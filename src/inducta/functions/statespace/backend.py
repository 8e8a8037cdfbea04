"""The operations that the loops are written in: traced to machine code, or plain NumPy."""

from typing import Any

import numba

from inducta.functions.statespace import plain

WIDTH, polynomial = plain.WIDTH, plain.polynomial

_chosen: Any = plain
if not numba.config.DISABLE_JIT:
    from inducta.functions.statespace import tracing

    _chosen = tracing

traced, if_less = _chosen.traced, _chosen.if_less
exp, frexp, sqrt = _chosen.exp, _chosen.frexp, _chosen.sqrt
floats_in, load, store = _chosen.floats_in, _chosen.load, _chosen.store
gather, zero_lanes = _chosen.gather, _chosen.zero_lanes
