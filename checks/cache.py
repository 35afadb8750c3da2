"""Remembers decisions by the claim's mathematics, the options and the code that made them."""

from __future__ import annotations

import hashlib
import json
import os
import sqlite3
import warnings
import zlib
from functools import cache
from pathlib import Path
from typing import Any

import diskcache
import platformdirs

from lemmata import numerics, theorems
from lemmata.theorems import Claim, instance_text, statement_table

from .hints import Hints
from .options import Options
from .replay import replay_decision
from .results import Decision


@cache
def _engine() -> str:
    folders = [Path(file).parent for file in (theorems.__file__, numerics.__file__, __file__)]
    return hashlib.sha256(
        b"".join(p.read_bytes() for folder in folders for p in sorted([*folder.rglob("*.py"), *folder.rglob("*.toml")]))
    ).hexdigest()


def _key(claim: Claim, hints: Hints, options: Options) -> str:
    examples = [instance_text(example) for example in claim.examples]
    parts = [_engine(), statement_table(claim.statement), examples, hints.data(), options.seed, options.effort]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


class Cache:
    """A cache that cannot be used costs time, and a warning; never a result."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.folder = os.environ.get("LEMMATA_CACHE") or platformdirs.user_cache_dir("lemmata")

    def _use(self, method: str, *arguments: Any) -> Any:
        try:
            with diskcache.Cache(self.folder, disk=diskcache.JSONDisk) as store:
                return getattr(store, method)(*arguments)
        except (OSError, sqlite3.Error, ValueError, zlib.error) as error:
            warnings.warn(f"the cache in {self.folder} cannot be used ({error}); it is safe to delete", stacklevel=1)
            return None

    def get(self, claim: Claim, hints: Hints) -> Decision | None:
        """A stored certificate is replayed, not believed. No key can say what a strategy would draw."""
        stored = self._use("get", _key(claim, hints, self.options)) if claim.strategy is None else None
        if not isinstance(stored, dict) or stored.keys() != Decision("unknown").data().keys():
            return None
        return None if replay_decision(claim.statement, stored).accepted is False else Decision(**stored)

    def put(self, claim: Claim, hints: Hints, decision: Decision) -> None:
        if not decision.interrupted and claim.strategy is None:
            self._use("set", _key(claim, hints, self.options), decision.data())
