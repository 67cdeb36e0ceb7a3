"""Keeps the report of each finished evaluation, for the web app to show."""

import json
import logging
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from smalti import settings
from smalti.errors import StorageError
from smalti.files.replacing import write_durably
from smalti.messages import new_run_id, to_json

log = logging.getLogger(__name__)

FORMAT = "smalti-evaluation"
VERSION = 1


def keep_report(report: dict[str, Any], name: str) -> None:
    path = _folder() / f"{new_run_id()}.json"
    about = {"format": FORMAT, "version": VERSION, "id": path.stem, "name": name}
    try:
        write_durably(
            path, to_json(about | {"finished_at": datetime.now(timezone.utc).isoformat()} | report).encode()
        )
    except OSError as error:
        raise StorageError.writing(path, error) from error


def latest_reports(most: int) -> list[dict[str, Any]]:
    reports = []
    for path in sorted(_folder().glob("*.json"), reverse=True)[:most]:
        try:
            report = json.loads(path.read_bytes())
            if (report["format"], report["version"]) != (FORMAT, VERSION):
                raise ValueError("it is in another format, or needs a newer Smalti")
            reports.append(report)
        except (OSError, ValueError, KeyError, TypeError) as error:
            log.warning("The report %s is passed over: %s.", path, error)
    return sorted(reports, key=lambda report: report["finished_at"], reverse=True)


def _folder() -> Path:
    return settings.home() / "evaluations" / "reports"
