"""Array annotations. Each carries the dtype that an empty column of its kind gets."""

from typing import Annotated

import numpy as np

IntArray = Annotated[np.ndarray, np.int64]
FloatArray = Annotated[np.ndarray, np.float64]
BoolArray = Annotated[np.ndarray, np.bool_]
HashArray = Annotated[np.ndarray, np.uint64]
ObjectArray = Annotated[np.ndarray, np.object_]
