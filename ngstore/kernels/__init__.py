"""The hot loops, as typed Python files that Cython compiles.

A kernel takes contiguous numpy arrays and releases the GIL. It does not check its indices, so its caller
must give it arrays that fit together. Whatever comes from a file is checked when it is read.
"""

import os

from ngstore.kernels import _freshness

_freshness.check(os.path.dirname(__file__))

#: The multiplier of every hash function. It is random, so that no input can be made to collide. No result
#: depends on it, because the hash tables compare whole keys.
SEED = int.from_bytes(os.urandom(8)) | 1
