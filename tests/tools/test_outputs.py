from itertools import count

import numpy as np
import pandas as pd
import pytest

from smalti.tools import Tool
from support.calls import error, output

SALES = pd.DataFrame({"city": ["Oslo", "苏州", "Oslo"], "year": [2025, 2025, 2026], "n": [1, 2, 4]})


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (SALES.groupby("city").n.sum(), {"Oslo": 5, "苏州": 2}),
        (SALES.groupby(["city", "year"]).n.sum().head(1), {"Oslo, 2025": 1}),
        (SALES.set_index("city").n, {"result": [["Oslo", 1], ["苏州", 2], ["Oslo", 4]]}),
        (SALES.head(1), {"result": [{"city": "Oslo", "year": 2025, "n": 1}]}),
        (SALES.groupby("year")[["n"]].sum(), {"result": [{"year": 2025, "n": 3}, {"year": 2026, "n": 4}]}),
        (pd.Series([7], index=range(2020, 2021)), {"2020": 7}),
        (pd.Series([1, None], dtype="Int64"), {"result": [1, None]}),
        ({"day": pd.Timestamp("2026-03-05"), "none": pd.NaT}, {"day": "2026-03-05T00:00:00", "none": None}),
        (np.array(["2026-03-05", "NaT"], "datetime64[ns]"), {"result": ["2026-03-05", None]}),
        ({np.int64(1): np.float32(0.1), "all": np.bool_(True)}, {"1": 0.1, "all": True}),
    ],
)
def test_numpy_and_pandas_values_keep_their_meaning(workspace, value, expected):
    def look():
        return value

    assert output(look, workspace) == expected


def test_a_generator_gives_its_items_or_its_error(workspace):
    async def streamed():
        yield "a"
        yield "b"

    def failing():
        yield "a"
        raise ValueError("the shelf is locked")

    def endless():
        yield from count()

    assert output(streamed, workspace) == {"result": ["a", "b"]}
    assert "the shelf is locked" in error(failing, workspace).message
    assert "limit of 100,000" in error(endless, workspace).message


def test_a_callable_object_is_described_by_its_call():
    class Stock:
        """Holds a connection."""

        def __call__(self, grain: str) -> int:
            """Count the sacks.

            Args:
                grain: Such as rye.
            """

    tool = Tool(Stock())
    assert tool.description == "Count the sacks."
    assert tool.parameters["properties"]["grain"]["description"] == "Such as rye."
