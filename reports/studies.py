"""Tells what `sharpen` and `ablate` found: in the terminal, and as files whose certificates replay."""

from __future__ import annotations

import hashlib
import json
from fractions import Fraction
from pathlib import Path
from typing import Any

from lemmata.checks import Ablation, Dropped, Options, Probe, Result, Sharpened, number_text
from lemmata.theorems import Claim, ClaimError, statement_table

from . import terminal, wording
from .files import locked, set_aside, write_files
from .stored import document, earlier_studies, entry, read_document

_NEEDS = {
    "violated": "needed",
    "undefined": "needed for a value",
    "proved": "not needed",
    "vacuous": "not needed",
    "supported": "seems not needed",
    "unknown": "unknown",
}


def _value(value: Fraction) -> str:
    text = number_text(value)
    return f"{text} = {float(value):.9g}" if "/" in text else text


def _question(claims: list[Claim], options: Options, *settings: object) -> str:
    """Stands for what a study was asked. Only a study of the same question replaces it."""
    asked = [[(claim.id, statement_table(claim.statement)) for claim in claims], options.seed, options.effort, settings]
    return hashlib.sha256(json.dumps(asked).encode()).hexdigest()[:16]


def _is_repeated(study: dict[str, Any], question: str, results: list[Result], constant: str | None) -> bool:
    if "question" in study:
        return bool(study["question"] == question)
    # Version 0.2 did not record the question. Its file has been set aside whole, so nothing is lost.
    claims = [study["id"]] if "id" in study else [entry.get("id") for entry in study["results"]]
    own = {result.id.partition(f" at {constant} = ")[0] for result in results}
    return study.get("constant") == constant and all(str(name).partition(" without ")[0] in own for name in claims)


def _write(path: Path, results: list[Result], options: Options, question: str, **findings: Any) -> None:
    """The file's own fields are those of the last study, and `earlier` has the others."""
    with locked(path.parent):
        earlier = []
        if path.exists() and path.stat().st_size:
            try:
                stored = read_document(path, may_be_empty=True)
                last = {key: value for key, value in stored.items() if key not in ("earlier", "checksum")}
                earlier = [last, *earlier_studies(stored)]
            except ClaimError:
                set_aside(path, "cannot be read")
        finished = not any(result.interrupted for result in results) and findings.get("finished", True)
        earlier = [
            study
            for study in earlier
            if not _is_repeated(study, question, results, findings.get("constant"))
            or (study.get("finished", True) and not finished)
        ]
        findings |= {"question": question, "finished": finished, "earlier": earlier}
        write_files(path.parent, {path.name: document([*map(entry, results)], options, **findings)})


def write_sharpened(found: Sharpened, options: Options, path: Path) -> None:
    """Stores the values that were tried, with the full results on each side of the edge and at the guess."""
    sides = {"violated_at": found.violated, "holds_at": found.holding, "proved_at": found.proved}
    results = {id(r): r for r in (*(probe.result for probe in sides.values() if probe), found.at_guess) if r}
    _write(
        path,
        [*results.values()],
        options,
        _question([found.claim], options, found.constant, str(found.tolerance)),
        finished=not any(probe.result.interrupted for probe in found.probes),
        id=found.claim.id,
        constant=found.constant,
        **{name: probe and str(probe.value) for name, probe in sides.items()},
        holds_verdict=found.holding and found.holding.result.verdict,
        guess=found.guess,
        guess_verdict=found.at_guess and found.at_guess.verdict,
        tried=[{"value": str(probe.value), "verdict": probe.result.verdict} for probe in found.probes],
    )


def _print_side(name: str, probe: Probe) -> None:
    result = probe.result
    terminal.say(f"{wording.verdict(result)} at {name} = {_value(probe.value)}", terminal.style(result.verdict))
    for line in wording.finding(result) if result.witness is not None else [wording.sentence(result.reason)]:
        terminal.say(f"  {line}")


def _conclusion(found: Sharpened) -> list[str]:
    name = found.constant
    if found.gap is None:
        low, high = (number_text(pick(probe.value for probe in found.probes)) for pick in (min, max))
        what = "breaks the claim" if found.holding else "makes the claim hold"
        return [f"No value of {name} that was tried, from {low} to {high}, {what}."]
    assert found.holding is not None
    lines = [f"The two sides are {float(found.gap):.2g} apart."]
    if found.gap > found.tolerance:
        lines.append("The values between them that were tried got neither verdict.")
    if found.at_guess:
        lines.append(
            f"The edge looks like {name} = {found.guess}. At that value the claim is {found.at_guess.verdict}."
        )
    else:
        lines.append("No short closed form lies between them." if found.tolerance < 1 else f"{name} is a whole number.")
    if found.holding.result.verdict == "supported":
        lines.append("Support is not proof: an instance that the search missed would move the edge.")
    return lines


def print_sharpened(found: Sharpened) -> None:
    for probe in {id(probe): probe for probe in (found.violated, found.holding, found.proved) if probe}.values():
        _print_side(found.constant, probe)
    terminal.say("\n" + "\n".join(_conclusion(found)))


def _results(found: Ablation) -> list[Result]:
    return [found.whole, *(item.result for item in found.dropped), *filter(None, [found.together])]


def write_ablations(studies: list[Ablation], options: Options, sorts: bool, path: Path) -> None:
    """Stores whether each hypothesis is needed, with the results that show it."""

    def row(found: Ablation, item: Dropped) -> dict[str, object]:
        result = item.result
        about = {"id": found.whole.id, "hypothesis": item.hypothesis, "widened_to": item.widened or None}
        return about | {
            "needed": item.needed,
            "verdict": result.verdict,
            "witness": result.witness,
            "sizes": result.sizes,
        }

    rows = [row(found, item) for found in studies for item in found.dropped]
    question = _question([found.whole.claim for found in studies], options, sorts)
    _write(path, [result for found in studies for result in _results(found)], options, question, hypotheses=rows)


def print_ablation(found: Ablation) -> None:
    """The verdict on the whole claim, then without each hypothesis, then without all that are not needed."""
    whole = found.whole
    terminal.say(f"{whole.id}: {wording.verdict(whole)} as it stands", terminal.style(whole.verdict))
    if whole.witness is not None:
        terminal.say("\n".join(f"  {line}" for line in wording.finding(whole)))
        terminal.say("It fails with all of its hypotheses, so there is nothing to learn from dropping one.")
    elif not found.dropped and not whole.error:
        terminal.say("It has no hypothesis to drop.")
    for item in found.dropped:
        result = item.result
        terminal.say(f"\n{item.hypothesis}: {_NEEDS[result.verdict]}", "bold")
        change = f"With {item.widened} in its place" if item.widened else "Without it"
        reason, *more = wording.finding(result)
        terminal.say(f"  {change}: {wording.verdict(result)}. {reason}")
        if result.witness is not None:
            for line in more:
                terminal.say(f"  {line}")
    if together := found.together:
        terminal.say(f"\nWithout all of those that are not needed, at once: {wording.verdict(together)}", "bold")
        lines = wording.finding(together)
        for line in lines if together.witness is not None else lines[:1]:
            terminal.say(f"  {line}")
