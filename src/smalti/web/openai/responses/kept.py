"""Recent responses, for a caller that refers to them by id. They are kept in memory only."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from smalti.files.limits import MIB
from smalti.web.failures import NotFound
from smalti.web.openai.responses.wire import Item, Reference, ResponseRequest, Said

_MOST_BYTES = 64 * MIB
_ITEMS: TypeAdapter[list[Item]] = TypeAdapter(list[Item])


class _Kept(NamedTuple):
    items: list[Item]
    size: int


class KeptResponses:
    def __init__(self) -> None:
        self._by_id: dict[str, _Kept] = {}
        self._size = 0

    def items_of(self, asked: ResponseRequest) -> list[Item]:
        items = list(self._find(asked.previous_response_id)) if asked.previous_response_id else []
        for item in [Said(role="user", content=asked.input)] if isinstance(asked.input, str) else asked.input:
            items += self._find(item.id) if isinstance(item, Reference) else [item]
        return items

    def keep(self, response_id: str, earlier: Sequence[Item], output: Sequence[Mapping[str, Any]]) -> None:
        made = _ITEMS.validate_python(output)
        for written, item in zip(output, made, strict=True):
            self._add(written["id"], [item])
        self._add(response_id, [*earlier, *made])

    def _add(self, key: str, items: list[Item]) -> None:
        self._by_id[key] = kept = _Kept(items, len(repr(items)))
        self._size += kept.size
        while self._size > _MOST_BYTES:
            self._size -= self._by_id.pop(next(iter(self._by_id))).size

    def _find(self, key: str) -> list[Item]:
        if key not in self._by_id:
            raise NotFound(
                f"{key[:80]} is not kept here, or no longer. Send the whole conversation as `input`."
            )
        return self._by_id[key].items
