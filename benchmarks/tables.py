"""Prints a Markdown table."""

from collections.abc import Iterable, Sequence
from itertools import chain


def print_table(title: str, headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n## {title}\n")
    for row in chain((headers, ["---"] * len(headers)), rows):
        print(f"| {' | '.join(map(str, row))} |", flush=True)
