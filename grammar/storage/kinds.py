"""The kind of sequence that `expand` gives back, as a JSON value."""

import re
import reprlib
from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from grammar.sequences.alphabet import Kind, fitting_kind
from grammar.storage import tokens as token_format

# A few bytes of file must not be able to ask for gigabytes of padding around every token.
MAX_PADDED_WIDTH = 4096

# NumPy's own parser takes far more than an input array can have.
_DTYPE = re.compile(r"[<>|](b1|[iu][1248]|O|[US][1-9][0-9]{0,7})")


def to_json(kind: Kind, tokens: Sequence[Any]) -> Any:
    if isinstance(kind, str):
        return kind
    if isinstance(kind, np.dtypes.StringDType):
        described: dict[str, Any] = {"dtype": "T", "coerce": kind.coerce}
        if hasattr(kind, "na_object"):
            described["missing"] = token_format.to_json(kind.na_object)
        return described
    return {"dtype": without_excess_padding(kind, tokens).str}


def from_json(value: Any) -> Kind:
    match value:
        case "str" | "bytes" | "list":
            return cast(Kind, value)
        case {"dtype": "T", "coerce": bool(coerce), "missing": missing}:
            return np.dtypes.StringDType(na_object=token_format.from_json(missing), coerce=coerce)
        case {"dtype": "T", "coerce": bool(coerce)}:
            return np.dtypes.StringDType(coerce=coerce)
        case {"dtype": str(name)} if _DTYPE.fullmatch(name):
            return np.dtype(name)
    raise ValueError(f"{reprlib.repr(value)} is not a kind of sequence")


def check(kind: object, tokens: Sequence[Any]) -> Kind:
    """Refuse a kind that cannot hold these tokens unchanged."""
    if not isinstance(kind, np.dtype):
        kind = from_json(kind)
    elif kind.kind not in "iubUSTO":
        raise ValueError(f"an array of {kind} cannot hold tokens")
    if isinstance(kind, np.dtype) and kind.kind in "US":
        # By hand, since making the array could itself exhaust the memory.
        text_type, padding = (str, "\0") if kind.kind == "U" else (bytes, b"\0")
        fits = all(
            type(token) is text_type and len(token) <= _width(kind) and token[-1:] != padding
            for token in tokens
        )
        if fits and without_excess_padding(kind, tokens) != kind:
            raise ValueError(f"the dtype {kind} is far wider than any token")
    else:
        fitting = fitting_kind(tokens, kind)
        fits = type(fitting) is type(kind) and fitting == kind
    if not fits:
        raise ValueError(f"the tokens do not fit a sequence of kind {kind}")
    return kind


def without_excess_padding(dtype: np.dtype[Any], tokens: Sequence[Any]) -> np.dtype[Any]:
    if dtype.kind not in "US":
        return dtype
    width = min(_width(dtype), max([MAX_PADDED_WIDTH, *map(len, tokens)]))
    return np.dtype(f"{dtype.byteorder}{dtype.kind}{max(width, 1)}")


def _width(dtype: np.dtype[Any]) -> int:
    return dtype.itemsize // 4 if dtype.kind == "U" else dtype.itemsize
