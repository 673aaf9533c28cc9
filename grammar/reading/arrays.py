"""NumPy's .npy files: one sequence, or one per row."""

import io
import sys
import warnings

import numpy as np

from grammar.reading.events import Named
from grammar.reading.files import File
from grammar.reading.options import Reading

MAGIC = np.lib.format.MAGIC_PREFIX


def read(file: File, reading: Reading) -> list[Named]:
    stream = io.BytesIO(file.read())
    try:
        with warnings.catch_warnings(action="ignore"):
            array = np.lib.format.read_array(stream, allow_pickle=False)
    except Exception as error:  # the header is Python source, and NumPy lets its errors through
        if b"'|O'" in file.head and b"stringdtype" in file.head.lower():
            raise ValueError(
                "NumPy saves an array of StringDType as a pickle, which is not safe to load; "
                "save numpy.array(array.tolist()), which has strings of a fixed width"
            ) from None
        raise ValueError(
            f"this is not a whole .npy file of integers, booleans or strings ({error}); "
            "save one with numpy.save, or use JSON for sequences of different lengths"
        ) from None
    if stream.read(1):
        raise ValueError("more data follows the array; save each array in a file of its own")
    if array.ndim not in (1, 2):
        raise ValueError(
            f"the array has {array.ndim} dimensions; save one sequence, or one in each row"
        )
    if not array.nbytes:
        return []
    if array.dtype.kind not in "iubUS":
        raise ValueError(
            f"an array of {array.dtype} holds no tokens; save integers, booleans or strings, "
            "putting measurements in bins with numpy.digitize"
        )
    if array.dtype.kind == "U":
        points = np.ascontiguousarray(array).view(f"{array.dtype.byteorder}u4")
        if points.max() > sys.maxunicode:
            raise ValueError("the array's strings are damaged; save it again")
    if array.ndim == 1 or array.shape[1] == 1:  # one token a sequence cannot be meant
        return [Named("", array.ravel())]
    return [Named(f"row {index}", row) for index, row in enumerate(array)]
