"""The sentences that every kind of report shares."""

from __future__ import annotations

import itertools
import re
from collections.abc import Sequence
from typing import Any

from lemmata.checks import Options, Result

# In the order in which a reader cares.
HEADINGS = {
    "violated": (
        "Violated",
        "False. The kernel certified every hypothesis true and the conclusion false at the witness.",
    ),
    "undefined": ("Undefined", "The conclusion has no value at a point that meets the hypotheses."),
    "vacuous": ("Vacuous", "No point meets the hypotheses."),
    "unknown": ("Unknown", "Nothing could be established."),
    "proved": ("Proved", "True, by a certificate that the kernel accepted."),
    "supported": ("Supported", "No counterexample was found. This is evidence, not proof."),
}


def printable(text: str) -> str:
    """Users' text must not steer a terminal or reorder a line, so control characters are shown as escapes."""
    return re.sub(
        r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]", lambda m: ascii(m[0])[1:-1], text
    )


def grouped(results: Sequence[Result]) -> dict[str, list[Result]]:
    groups = {verdict: [result for result in results if result.verdict == verdict] for verdict in HEADINGS}
    return {verdict: group for verdict, group in groups.items() if group}


def counts(results: Sequence[Result]) -> str:
    return ", ".join(f"{len(group)} {verdict}" for verdict, group in grouped(results).items())


def settings(options: Options | None) -> str:
    return f"Seed {options.seed}, {options.effort} effort." if options else ""


def point(result: Result) -> tuple[str, dict[str, str]]:
    """The instance worth showing, and what to call it."""
    if result.witness is not None:
        return "Witness", result.sizes | result.witness
    return "Suspect", result.sizes | result.suspect if result.suspect else {}


def assignments(values: dict[str, str]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in values.items())


def summary(result: Result) -> str:
    return assignments(point(result)[1]) if result.witness else result.reason


def coverage(result: Result) -> list[str]:
    """What the search saw, for a verdict that rests on it."""
    evidence = result.evidence
    if evidence.get("supplied"):
        return ["The witness comes from an example that the claim supplied."]
    if result.trusts:
        instance = assignments(result.sizes | (result.instance or {}))
        met = [f"The hypotheses are met at {instance}."] * (0 < len(instance) <= 200)
        return [f"The proof trusts: {', '.join(result.trusts)}.", *met]
    if result.verdict not in ("supported", "unknown") or evidence["tried"] <= 1:
        return []
    lines = [
        f"{evidence['tried']:,} instances tried, {evidence['admissible']:,} admissible, "
        f"{evidence['confirmed']:,} confirmed to 50 digits or more, {evidence.get('certified', 0):,} certified exactly."
    ]
    if ranges := evidence.get("ranges"):
        lines.append(
            "Covered: " + ", ".join(f"{name} from {low} to {high}" for name, (low, high) in ranges.items()) + "."
        )
    if enclosed := evidence.get("limits_enclosed"):
        deficient = evidence["limits_enclosed_rank_deficient"]
        also = f", {deficient} of them with a rank-deficient matrix" if deficient else ""
        lines.append(f"The limit was enclosed on {enclosed} instances{also}.")
    if "smallest_margin" in evidence:
        where = assignments(evidence["closest"])
        where = f" at {where}" if len(where) <= 200 else " (the instance is in results.json)"
        size = (
            "The bound is attained"
            if evidence["attained"]
            else f"The smallest relative margin is {evidence['smallest_margin']:.2g}"
        )
        lines.append(f"{size}{where}.")
    if hardest := evidence.get("most_rejecting"):
        lines.append(f"`{hardest['hypothesis']}` rejected the most instances ({hardest['rejected']:,}).")
    return lines


def proof_parts(result: Result) -> list[tuple[str, list[dict[str, Any]]]]:
    """The lines of each lemma's proof, and then of the claim's, under a heading."""
    groups = itertools.groupby(result.proof, key=lambda line: line.get("lemma"))
    return [(f"Proof of the lemma `{name}`" if name else "Proof", list(lines)) for name, lines in groups]


def proof_text(lines: list[dict[str, Any]]) -> str:
    return "\n".join(
        f"{line['number']:>3}. {'| ' * line['depth']}{line['claim']}\n     {'| ' * line['depth']}    {line['why']}"
        for line in lines
    )


def sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}{'' if text.endswith('.') else '.'}" if text else ""


def statement_lines(table: dict[str, object]) -> list[tuple[str, str]]:
    """A claim's TOML form as labelled lines of its own language."""

    def section(key: str) -> dict[str, object]:
        value = table.get(key, {})
        return value if isinstance(value, dict) else {}

    def listed(value: object) -> list[object]:
        return value if isinstance(value, list) else [value]

    lines = [("for", f"{name}: {sort}") for name, sort in section("for").items()]
    lines += [("let", f"{name} = {value}") for name, value in section("let").items()]
    for name, parts in section("sequence").items():
        if isinstance(parts, dict):
            lines += [("let", f"{name}[{k}] = {term}") for k, term in enumerate(listed(parts.get("start")))]
            lines.append(("let", f"{name}[t+1] = {parts.get('next')}"))
    lines += [("given", str(hypothesis)) for hypothesis in listed(table.get("given", []))]
    lines += [("exists", f"{name}: {sort}") for name, sort in section("exists").items()]
    lines += [("then", str(part)) for part in listed(table.get("then"))]
    return [(label if i == 0 or lines[i - 1][0] != label else "", text) for i, (label, text) in enumerate(lines)]


def statement_text(table: dict[str, object]) -> str:
    return "\n".join(f"{label:<7}{text}" for label, text in statement_lines(table))
