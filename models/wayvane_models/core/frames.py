"""The tables that the library takes."""

from typing import TYPE_CHECKING, TypeAlias, Union

import polars as pl

if TYPE_CHECKING:
    import pandas as pd

Frame: TypeAlias = Union[pl.DataFrame, "pd.DataFrame"]


def as_polars(frame: Frame) -> pl.DataFrame:
    return frame if isinstance(frame, pl.DataFrame) else pl.from_pandas(frame)
