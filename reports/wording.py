"""The sentences that every kind of report shares."""

from __future__ import annotations

import itertools
import re
import shlex
from collections.abc import Callable, Sequence
from typing import Any

from lemmata.checks import Options, Result, briefly, plural
from lemmata.theorems import statement_text, to_table

_LONGEST_INSTANCE = 200  # characters that still fit in a sentence

# In the order in which a reader cares.
HEADINGS = {
    "violated": (
        "Violated",
        "False. The kernel certified every hypothesis true and the conclusion false at the witness.",
    ),
    "step": (
        "Failed steps of proofs",
        "Each of these steps fails as it is written, so its proof needs repair. That does not make its theorem false.",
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
        r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]",
        lambda m: ascii(m[0])[1:-1],
        text,
    )


def kind(result: Result) -> str:
    """Its heading. A step that fails is kept apart from the theorems that are false."""
    return "step" if result.is_failed_step else result.verdict


def kind_name(kind: str, count: int) -> str:
    return plural("failed proof step", count) if kind == "step" else kind


def verdict(result: Result) -> str:
    return f"{result.verdict} (proof step)" if result.is_failed_step else result.verdict


def surprise(result: Result) -> str:
    return "" if result.as_expected else f" (expected: {result.claim.labels.expect})"


def complaint(result: Result, proof_required: bool) -> str:
    """Why a claim fails a run. Empty if it does not."""
    if result.error:
        return f"{result.reason:.300}"
    if not result.as_expected:
        return f"{verdict(result)}{surprise(result)}: {summary(result):.300}"
    if proof_required and result.verdict == "supported":
        return "required to be proved, but only supported"
    return ""


def grouped[Item](items: Sequence[Item], result_of: Callable[[Item], Result]) -> dict[str, list[Item]]:
    groups = {heading: [item for item in items if kind(result_of(item)) == heading] for heading in HEADINGS}
    return {heading: group for heading, group in groups.items() if group}


def counts(results: Sequence[Result]) -> str:
    groups = grouped(results, lambda result: result)
    return ", ".join(f"{len(group)} {kind_name(kind, len(group))}" for kind, group in groups.items())


def command(result: Result) -> str:
    """What repeats a result. A claim from no file is read back from the report, as is a point that was handed in."""
    if result.options is None:
        return "lemmata replay results.json"
    origin = result.claim.origin or ("results.json", f"--only={result.id}", "--out", "repeated")
    options = result.options
    searches = ["--searches", str(options.searches)] if options.searches else []
    return shlex.join(["lemmata", "check", *origin, "--seed", str(options.seed), "--effort", options.effort, *searches])


def settings(options: Options | None, earlier: int = 0) -> str:
    own = f"Seed {options.seed}, {options.effort} effort." if options else ""
    if not earlier:
        return own
    kept = "1 result is kept from an earlier run" if earlier == 1 else f"{earlier} results are kept from earlier runs"
    return f"{kept}, and marked so." + (f" The last run: {own}" if own else "")


def earlier_run(time: str) -> str:
    return f"From an earlier run, at {time}. The claim may have been changed since."


def point(result: Result) -> tuple[str, dict[str, str]]:
    """The instance worth showing, and what to call it."""
    if result.witness is not None:
        return "Supplied witness" if result.evidence.get("supplied") else "Witness", result.sizes | result.witness
    return "Suspect", result.sizes | result.suspect if result.suspect else {}


def assignments(values: dict[str, str]) -> str:
    return ", ".join(f"{name} = {briefly(value)}" for name, value in values.items())


def summary(result: Result) -> str:
    """A witness that is only a function has no values to list, so the reason stands in."""
    text = assignments(point(result)[1]) if result.witness else result.reason
    return f"supplied: {text}" if result.evidence.get("supplied") else text


def _closest_call(evidence: dict[str, Any]) -> str:
    instance = assignments(evidence["closest"])
    where = f" at {instance}" if len(instance) <= _LONGEST_INSTANCE else " (the instance is in results.json)"
    if evidence["attained"]:
        return f"The bound is attained{where}."
    return f"The smallest relative margin is {evidence['smallest_margin']:.2g}{where}."


def _coverage(result: Result) -> list[str]:
    """What the search saw, for a verdict that rests on it."""
    evidence = result.evidence
    if evidence.get("supplied"):
        return ["The witness comes from an example that the claim supplied."]
    if result.trusts:
        lines = [f"The proof trusts: {', '.join(result.trusts)}."]
        instance = assignments(result.sizes | (result.instance or {}))
        if 0 < len(instance) <= _LONGEST_INSTANCE:
            lines.append(f"The hypotheses are met at {instance}.")
        return lines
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
        lines.append(_closest_call(evidence))
    if hardest := evidence.get("most_rejecting"):
        lines.append(f"`{hardest['hypothesis']}` rejected the most instances ({hardest['rejected']:,}).")
    return lines


def remarks(result: Result) -> list[str]:
    lines = [*result.details, *_coverage(result)]
    if result.is_failed_step:
        lines.append("This is a step of a proof. The step fails, which does not make the theorem false.")
    return lines


def marked_remarks(result: Result) -> list[str]:
    """With the values of the sides in backticks, like other terms."""
    sides = result.failure.get("sides", {})
    return [f"`{line}`" if line.partition(" = ")[0] in sides else line for line in remarks(result)]


def finding(result: Result) -> list[str]:
    name, values = point(result)
    lines = [sentence(result.reason)]
    if values:
        lines.append(f"{name}: {assignments(values)}")
    return lines + remarks(result)


def account(result: Result) -> str:
    """All that a failed test should say, the verdict first."""
    lines = [f"{result.id}: {verdict(result)}", *(f"  {line}" for line in finding(result))]
    return "\n".join([*lines, "", statement_text(to_table(result.claim))])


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
