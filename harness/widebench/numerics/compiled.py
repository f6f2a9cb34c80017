"""Decorators for the innermost compiled loops.

numba counts references to each array that a function passes on or slices, atomically, and in these loops that
can cost more than the arithmetic. It is safe to switch off in a function that neither makes nor returns one.
"""

from numba import njit

uncounted = njit(cache=True, error_model="numpy", _nrt=False)
inlined = njit(cache=True, error_model="numpy", _nrt=False, forceinline=True)
