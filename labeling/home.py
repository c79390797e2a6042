"""The folder that holds one install's state."""

import secrets
from pathlib import Path

from filelock import FileLock

from labeling import disk


def prepare_home(home: Path) -> str:
    """Create the folder, readable by its owner alone, and return this install's secret key."""
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    path = home / "secret_key"
    with FileLock(home / "secret_key.lock"):
        path.touch(mode=0o600)
        if not path.read_text():
            _write(path, secrets.token_urlsafe(50))
        return path.read_text()


def replace_key(home: Path, key: str) -> None:
    with FileLock(home / "secret_key.lock"):
        _write(home / "secret_key", key)


def _write(path: Path, key: str) -> None:
    path.write_text(key)
    disk.flush([path], path.parent)
