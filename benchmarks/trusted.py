"""The size of the trusted code, measured by what a replay of the stored certificates executes."""

import contextlib
import importlib
import pkgutil
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import CodeType

from lemmata.checks import replay_entry
from lemmata.reports import read_results

from .tables import print_table

_ROOT = Path(__file__).resolve().parents[1]
_LAYERS = ("theorems", "numerics", "checks")


@contextlib.contextmanager
def _entered() -> Iterator[set[CodeType]]:
    """Collects each function that is called inside the block."""
    monitoring, found = sys.monitoring, set[CodeType]()

    def note(code: CodeType, offset: int) -> object:
        found.add(code)
        return monitoring.DISABLE

    monitoring.use_tool_id(monitoring.COVERAGE_ID, "lemmata")
    monitoring.register_callback(monitoring.COVERAGE_ID, monitoring.events.PY_START, note)
    monitoring.set_events(monitoring.COVERAGE_ID, monitoring.events.PY_START)
    try:
        yield found
    finally:
        monitoring.free_tool_id(monitoring.COVERAGE_ID)


def _executed() -> dict[Path, set[int]]:
    """For each file in which a replay calls a function, the lines of those functions that hold code."""
    # What runs at import is not counted, so every module is loaded first.
    for layer in _LAYERS:
        for module in pkgutil.walk_packages([str(_ROOT / layer)], f"lemmata.{layer}."):
            importlib.import_module(module.name)
    entries = [entry for path in sorted((_ROOT / "tests/stored").glob("*.json")) for entry in read_results(path)]
    with _entered() as functions:
        replays = [replay_entry(entry) for entry in entries]
    if any(replay.accepted is False for replay in replays):
        raise SystemExit("a stored certificate does not replay")
    lines = defaultdict(set)
    for code in functions:
        path = Path(code.co_filename)
        if any(path.is_relative_to(_ROOT / layer) for layer in _LAYERS):
            lines[path.relative_to(_ROOT)] |= {line for _, _, line in code.co_lines() if line}
    return lines


def _length(paths: Iterable[Path]) -> int:
    return sum(len((_ROOT / path).read_text(encoding="utf-8").splitlines()) for path in paths)


def run() -> None:
    executed = _executed()
    folders = defaultdict(list)
    for path in sorted(executed):
        folders[Path(*path.parts[:2]).as_posix()].append(path)
    rows = [
        (name, len(paths), f"{_length(paths):,}", f"{sum(len(executed[path]) for path in paths):,}")
        for name, paths in (folders | {"Total": list(executed)}).items()
    ]
    print_table(
        "What a replay executes", ("Folder", "Files entered", "Their lines", "Code in the functions entered"), rows
    )
