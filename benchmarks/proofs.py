"""How many true claims lemmata proves for every size and step, beside z3 alone and sympy alone."""

import statistics
import time
from concurrent.futures import TimeoutError
from functools import cache
from pathlib import Path

import lemmata as lm

from . import sympy_peer, z3_peer
from .tables import print_table

_FOLDER = Path(__file__).parent.parent / "tests" / "claims"
_FILES = ("literature", "pitfalls", "paper_lemmas", "standard_inequalities", "held_out/lemmas")
_PEERS = {"z3": z3_peer.proves, "sympy": sympy_peer.proves}
_TRUE = ("holds", "vacuous", "proved")
_JOBS, _PEER_SECONDS = 2, 10


@cache
def _claims(name, expected):
    """Claims about function classes, and claims with no variables, are left out."""
    claims = (c for c in lm.load(_FOLDER / f"{name}.toml") if not c.statement.abstract)
    return [c for c in claims if c.expect in expected and c.statement.universals]


def _attempt(peer, text, seconds):
    statement, start = lm.loads(text)[0].statement, time.perf_counter()
    try:
        proved = _PEERS[peer](statement, seconds)
    except NotImplementedError, RecursionError:  # The claim cannot be put to this tool.
        return None
    return time.perf_counter() - start if proved else None


def peer_times(peer, claims, seconds=_PEER_SECONDS, jobs=_JOBS):
    """For each claim, the seconds that its proof took, or None. Each has a new process."""
    from pebble import ProcessExpired, ProcessPool  # here, so that the other parts run without it

    def outcome(future):
        try:
            return future.result()
        except TimeoutError, ProcessExpired:
            return None

    with ProcessPool(jobs, max_tasks=1) as pool:
        futures = [pool.schedule(_attempt, (peer, c.to_toml(), seconds), timeout=seconds) for c in claims]
        return [outcome(future) for future in futures]


def _proved(times):
    return [seconds for seconds in times if seconds is not None]


def _count_row(name, times):
    ours, *theirs = (len(_proved(column)) for column in times.values())
    return name, len(times["lemmata"]), ours, *theirs, f"{ours / max(theirs):.2f}" if max(theirs) else "-"


def _time_row(name, ours, theirs):
    pairs = [pair for pair in zip(ours, theirs, strict=True) if None not in pair]
    if not pairs:
        return name, 0, "-", "-", "-"
    ours, theirs = zip(*pairs, strict=True)
    peer = "-" if name == "lemmata" else f"{statistics.median(theirs):.2f}"
    return name, len(pairs), f"{statistics.median(ours):.2f}", f"{max(ours):.2f}", peer


def run() -> None:
    rows, total = [], {tool: [] for tool in ("lemmata", *_PEERS)}
    for name in _FILES:
        claims = _claims(name, _TRUE)
        results = lm.check_all(claims, jobs=_JOBS)
        times = {"lemmata": [r.seconds if r.verdict in ("proved", "vacuous") else None for r in results]}
        times |= {peer: peer_times(peer, claims) for peer in _PEERS}
        rows.append(_count_row(name, times))
        total = {tool: total[tool] + times[tool] for tool in total}
    headers = ("Set", "True claims", "lemmata", *_PEERS, "lemmata / better peer")
    print_table("True claims proved for every size and step", headers, [*rows, _count_row("total", total)])

    headers = ("Proved by lemmata and", "Claims", "lemmata, median", "lemmata, most", "Peer, median")
    rows = [_time_row(tool, total["lemmata"], times) for tool, times in total.items()]
    print_table("Seconds for a proof", headers, [("(all its proofs)", *rows[0][1:]), *rows[1:]])

    # A peer need not show that a conclusion has a value, so `undefined` claims do not count against it.
    false = [claim for name in _FILES[:2] for claim in _claims(name, ("violated",))]
    row = (len(false), *(len(_proved(peer_times(peer, false))) for peer in _PEERS))
    print_table("False claims that a peer wrongly proves", ("False claims", *_PEERS), [row])
