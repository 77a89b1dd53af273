"""Writing signal files, and reading them back."""

import json
import os
from contextlib import suppress
from datetime import tzinfo
from typing import Any

from taskwarden.core.effects import Alert
from taskwarden.core.states import AlertType, AnyAlertType
from taskwarden.formats import replies
from taskwarden.messages.words import worded
from taskwarden.system.files import file_name, write_atomic
from taskwarden.text.clean import Json
from taskwarden.text.dates import iso

_SIGNAL_ACTIONS: dict[AnyAlertType, str] = {
    AlertType.TIMEOUT: AlertType.TIMEOUT,
    AlertType.RECOVERED: AlertType.RECOVERED,
    AlertType.COMPLETED: AlertType.COMPLETED,
}


def _content(alert: Alert, alert_id: str, zone: tzinfo | None) -> Json:
    return {
        "task_id": alert.task_id,
        "goal": worded(alert.goal),
        "agent": alert.agent,
        "elapsed_min": int(alert.elapsed // 60),
        "last_step": alert.last_step,
        "action": _SIGNAL_ACTIONS.get(alert.type, "check_and_handle"),
        "type": alert.type,
        "created_at": iso(alert.at, zone),
        "detail": worded(alert.detail),
        "id": alert_id,
    } | dict(alert.extra.get("signal", {}))


def write_signal(folder: str, alert: Alert, alert_id: str, zone: tzinfo | None) -> str:
    """The first of its kind gets the legacy name, ID_type.json; later ones put their id before the type."""
    os.makedirs(folder, 0o700, exist_ok=True)
    text = replies.as_file(_content(alert, alert_id, zone))
    stem = stem_of(alert.extra.get("signal_name", "").removesuffix(".json") or alert.task_id)
    suffix = "" if "signal_name" in alert.extra else f"_{alert.type}"
    for name in (f"{stem}{suffix}.json", f"{stem}_{alert_id}{suffix}.json"):
        path = os.path.join(folder, name)
        try:
            write_atomic(path, text, replace=False)
            break
        except FileExistsError:
            if (read_signal(path) or {}).get("id") == alert_id:  # written before a crash
                break
    return path


def stem_of(name: str) -> str:
    stem = file_name(name).replace("/", "_")
    # A name that starts with a dot would be hidden from `signals/*.json`.
    return f"_{stem}" if stem.startswith(".") else stem


def read_signal(path: str) -> dict[str, Any] | None:
    try:
        with open(path, encoding="utf-8-sig") as file:
            content = json.load(file)
    except (OSError, ValueError, RecursionError):
        return None
    return content if isinstance(content, dict) and "type" in content else None


def read_signals(folder: str) -> dict[str, dict[str, Any]]:
    """The signals by path, oldest first. Other files in the folder are not ours to show or clear."""
    dated = []
    for name in os.listdir(folder) if os.path.isdir(folder) else ():
        with suppress(FileNotFoundError):
            path = os.path.join(folder, name)
            if name.endswith(".json") and (signal := read_signal(path)):
                dated.append((os.stat(path).st_mtime, str(signal.get("id")), path, signal))
    return {path: signal for _, _, path, signal in sorted(dated)}
