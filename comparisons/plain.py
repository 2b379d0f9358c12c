"""Results as strict JSON holds them."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np


def plain(value: Any) -> Any:
    """Built-in types throughout, with None for what is not a finite number.

    An array with no finite entry is one None: the quantity does not exist as a whole.
    """
    if isinstance(value, np.ndarray) and value.dtype.kind == "f":
        finite = np.isfinite(value)
        if finite.all():
            return value.tolist()
        return np.where(finite, value, None).tolist() if finite.any() else None  # type: ignore[call-overload]
    if isinstance(value, np.ndarray | np.generic):
        listed = value.tolist()
        return listed if value.ndim else plain(listed)
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return plain(value.to_dict()) if hasattr(value, "to_dict") else value
