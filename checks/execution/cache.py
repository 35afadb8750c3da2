"""Remembers decisions by the claim's mathematics, the options and the code that made them."""

from __future__ import annotations

import hashlib
import json
import os
import warnings
import zlib
from functools import cache
from pathlib import Path
from typing import Any

import diskcache
import platformdirs

from lemmata import numerics, theorems
from lemmata.theorems import Claim, instance_text, statement_table

from ..records.decisions import Decision
from ..records.hints import Hints
from ..records.options import Options


@cache
def engine() -> str:
    """Stands for the version, and tells two states of a checkout apart too."""
    folders = [Path(theorems.__file__).parent, Path(numerics.__file__).parent, Path(__file__).parent.parent]
    return hashlib.sha256(
        b"".join(p.read_bytes() for folder in folders for p in sorted([*folder.rglob("*.py"), *folder.rglob("*.toml")]))
    ).hexdigest()


class _PlainDisk(diskcache.Disk):  # type: ignore[misc]
    """Keeps JSON in the rows themselves.

    diskcache's own disks, JSONDisk too, do what a row says: unpickle it, or read and delete the file that it names.
    """

    def store(self, value: object, read: bool, key: object = None) -> tuple[int, int, None, bytes]:
        return 0, diskcache.core.MODE_RAW, None, zlib.compress(json.dumps(value).encode(), 1)

    def fetch(self, mode: int, filename: str | None, value: bytes, read: bool) -> Any:
        return json.loads(zlib.decompress(value))

    def get(self, key: object, raw: bool) -> object:
        return key

    def remove(self, file_path: str) -> None:
        """No row of ours has a file."""


class Cache:
    """It has an entry for each search of a claim. One that cannot be used costs time, and a warning; never a result."""

    def __init__(self) -> None:
        self.folder = os.environ.get("LEMMATA_CACHE") or platformdirs.user_cache_dir("lemmata")
        self._store: diskcache.Cache | None = None
        self._warned = False

    @staticmethod
    def digest(*parts: object) -> str:
        return hashlib.sha256(json.dumps([engine(), *parts]).encode()).hexdigest()

    @classmethod
    def key(cls, claim: Claim, hints: Hints, options: Options) -> str | None:
        """No key can say what a strategy would draw."""
        examples = [instance_text(example) for example in claim.examples]
        parts = [statement_table(claim.statement), examples, hints.data(), options.seed, options.effort]
        return cls.digest(*parts) if claim.strategy is None else None

    def _use(self, method: str, *arguments: Any) -> Any:
        try:
            if self._store is None:
                self._store = diskcache.Cache(self.folder, disk=_PlainDisk)
            return getattr(self._store, method)(*arguments)
        except Exception as error:
            # Damage can surface as nearly any error of sqlite, zlib or the file system.
            if not self._warned:
                message = f"the cache in {self.folder} cannot be used ({error}); it is safe to delete"
                warnings.warn(message, stacklevel=1)
            self._warned = True
            return None

    def read(self, key: str) -> Any:
        return self._use("get", key)

    def write(self, key: str, value: object) -> None:
        self._use("set", key, value)

    def get(self, key: str, search: int) -> Decision | None:
        """The caller has to replay it."""
        stored = self.read(f"{key}/{search}")
        fits = isinstance(stored, dict) and stored.keys() == Decision("unknown").data().keys()
        return Decision(**stored) if fits else None

    def put(self, key: str, search: int, decision: Decision) -> None:
        if not decision.interrupted:
            self.write(f"{key}/{search}", decision.data())

    def close(self) -> None:
        if self._store is not None:
            self._store.close()
