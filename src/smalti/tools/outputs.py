"""Turns whatever a tool returns into JSON that keeps its meaning."""

import inspect
import sys
from collections.abc import AsyncIterator, Iterator
from functools import partial
from itertools import islice
from typing import Any

from pydantic_core import to_jsonable_python

from smalti.errors import ToolError
from smalti.messages import Media
from smalti.system.concurrency import off_loop

MOST_ITEMS = 100_000


async def as_output(returned: Any) -> tuple[dict[str, Any], list[Media]]:
    """A picture or a sound travels beside the output, which keeps only its type."""
    value = await returned if inspect.isawaitable(returned) else returned
    if isinstance(value, AsyncIterator):
        value = await _items_of(value)
    elif isinstance(value, Iterator):  # a generator's work is done only now, and may block
        value = await off_loop(partial(_within_limit, islice(value, MOST_ITEMS + 1)))
    members = value if isinstance(value, dict) else {"result": value}
    media = [member for member in members.values() if isinstance(member, Media)]
    if media:
        value = {key: f"[{m.mime_type}]" if isinstance(m, Media) else m for key, m in members.items()}
    plain = to_jsonable_python(_plain(value), inf_nan_mode="null", bytes_mode="base64", fallback=_unknown)
    return plain if isinstance(plain, dict) else {"result": plain}, media


async def _items_of(source: AsyncIterator[Any]) -> list[Any]:
    items = []
    async for item in source:
        items.append(item)
        if len(items) > MOST_ITEMS:
            break
    return _within_limit(iter(items))


def _within_limit(source: Iterator[Any]) -> list[Any]:
    if len(items := list(source)) > MOST_ITEMS:
        raise ToolError(f"The tool gave more items than the limit of {MOST_ITEMS:,}. Ask it for fewer.")
    return items


def _plain(value: Any) -> Any:
    """Neither library is imported here: a value can be theirs only if the tool has done so."""
    pandas, numpy = sys.modules.get("pandas"), sys.modules.get("numpy")
    if value is None or type(value) in (str, int, float, bool):
        return value
    if isinstance(value, dict):
        return {_label(key): _plain(member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(member) for member in value]
    if pandas and isinstance(value, pandas.DataFrame | pandas.Series):
        return _plain(_labelled(value, pandas))
    if pandas and (value is pandas.NaT or value is pandas.NA):
        return None
    if numpy and isinstance(value, numpy.ndarray | numpy.generic):
        return _plain(_of_numpy(numpy.asanyarray(value), numpy))
    return value


def _label(key: Any) -> Any:
    return ", ".join(str(_plain(part)) for part in key) if isinstance(key, tuple) else _plain(key)


def _labelled(data: Any, pandas: Any) -> Any:
    """The index is left out only where it just counts the rows."""
    index = data.index
    is_counting = isinstance(index, pandas.RangeIndex) and (index.start, index.step, index.name) == (
        0,
        1,
        None,
    )
    if isinstance(data, pandas.Series):
        if is_counting:
            return list(data.array)
        pairs = list(zip(data.index, data.array, strict=True))
        return dict(pairs) if data.index.is_unique else pairs
    rows = data if is_counting else data.reset_index(allow_duplicates=True)
    cells = list(rows.itertuples(index=False, name=None))
    if not rows.columns.is_unique:
        return [list(rows.columns), *cells]
    return [dict(zip(rows.columns, row, strict=True)) for row in cells]


def _of_numpy(array: Any, numpy: Any) -> Any:
    """Its own `tolist` gives nanoseconds for a date, and 0.10000000149 for a short 0.1."""
    if array.dtype.names:
        return [_plain(row) for row in array] if array.ndim else {n: array[n] for n in array.dtype.names}
    if array.dtype.kind == "M":
        return numpy.where(numpy.isnat(array), None, numpy.datetime_as_string(array, "auto")).tolist()
    if array.dtype.kind == "m":
        return array.astype("timedelta64[us]").tolist()
    is_short = array.dtype.kind == "f" and array.dtype.itemsize < 8
    return (array.astype(str).astype(float) if is_short else array).tolist()


def _unknown(value: Any) -> Any:
    """Such as a field of a dataclass, or another library's array."""
    if (plain := _plain(value)) is not value:
        return plain
    return _plain(value.tolist()) if hasattr(value, "tolist") else str(value)
