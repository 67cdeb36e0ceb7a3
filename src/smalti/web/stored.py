"""The small JSON files in which the web app keeps what no journal holds."""

import json
from pathlib import Path
from typing import ClassVar, TypeVar

from pydantic import BaseModel

from smalti import settings
from smalti.errors import StorageError
from smalti.files.replacing import write_durably
from smalti.messages import to_json

S = TypeVar("S", bound="Stored")
VERSION = 1


class Stored(BaseModel):
    kind: ClassVar[str]
    id: str

    @classmethod
    def folder(cls) -> Path:
        return settings.home() / "web" / f"{cls.kind}s"

    @classmethod
    def load(cls: type[S], id: str) -> S | None:
        path = cls.folder() / f"{id}.json"
        try:
            fields = json.loads(path.read_bytes())
            if fields["version"] != VERSION:
                raise StorageError(f"{path} was written by a newer Smalti. Upgrade to use it.")
            return cls.model_validate(fields)
        except FileNotFoundError:
            return None
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise StorageError(f"{path} is damaged.") from error

    @property
    def path(self) -> Path:
        return self.folder() / f"{self.id}.json"

    def save(self) -> None:
        about = {"format": f"smalti-{self.kind}", "version": VERSION}
        try:
            write_durably(self.path, to_json(about | self.model_dump(mode="json")).encode(), 0o600)
        except OSError as error:
            raise StorageError.writing(self.path, error) from error
