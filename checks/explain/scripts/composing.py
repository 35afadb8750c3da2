"""Lays out a script: the witness, the claim's definitions, its hypotheses, and the failure."""

from __future__ import annotations

import ast
import contextlib
import re
from collections.abc import Iterator

import numpy as np

from lemmata.numerics import ExhaustedError, UndecidedError, reals
from lemmata.theorems import (
    Let,
    Sequence,
    Term,
    Variable,
    bare,
    constant,
    instance_text,
    is_apply,
    membership,
    sort_text,
    statement_table,
    statement_text,
)

from ...kernel import LADDER, Multipliers, Outcome
from ...records.decisions import Checked
from ..stored_point import Revisited
from ..violations import shown_terms
from . import MARK, certifying
from .borrowing import borrowed
from .translating import NoScriptError, Translator

_EARLY = 4  # steps, which the first look at a run passes over anyway
_DIGITS = 60


def _comment(text: str) -> list[str]:
    """Nothing in a user's text can end the comment."""
    lines = ("".join(c if c.isprintable() else ascii(c)[1:-1] for c in line) for line in text.split("\n"))
    return [f"# {line}".rstrip() for line in lines]


def _tidy(code: str) -> str:
    return ast.unparse(ast.parse(code))


def _gap_digits(seen: Revisited) -> int:
    """How many digits the failing sides have in common, counted from the point at the latest."""
    place, evaluator = seen.place, seen.finding.evaluator
    values = [evaluator.value(side, place.scope) for side in shown_terms(place.part)] if place else []
    sides = [value.data[..., 0] for value in values if value.fault is None]
    if place is None or not sides:
        return 0
    sides = [sides[-1], 0 * sides[-1]] if len(sides) != 2 or is_apply(place.part, "is_psd", "is_pd") else sides
    left, right = (x[place.entry] if x.ndim and place.entry else x.flat[0] for x in map(np.asarray, sides))
    # Exact sides may be closer than their balls can show.
    share = abs(reals.ball(left - right)) / (1 + abs(reals.ball(left)) + abs(reals.ball(right)))
    return int(min(-float(share.log()) / 2.3, 100_000)) if 1e-6 > share > 0 else 0


def _digits(seen: Revisited, bits: int) -> tuple[int, int]:
    """To work with, and to show. They cover the longest number, the gap, and what the kernel lost on the way."""
    text = f"{instance_text(seen.finding.instance)} {statement_table(seen.statement)}"
    lengths = (len(digits) + int(exponent or 0) for digits, exponent in re.findall(r"(\d+)(?:e-?(\d{1,4}))?", text))
    common = 0
    with contextlib.suppress(UndecidedError, ExhaustedError, IndexError, AttributeError):
        common = _gap_digits(seen)
    extra = max(6 * max(lengths, default=0) - 18, 2 * common, 0) + (bits if bits > 256 else 0)
    return _DIGITS + -(-extra // 10) * 10, common + 12


class _Script:
    def __init__(self, result: Checked, seen: Revisited) -> None:
        self.result, self.seen, self.statement, self.finding = result, seen, seen.statement, seen.finding
        self.is_undefined = seen.finding.outcome is Outcome.UNDEFINED
        self.digits, self.shown = _digits(seen, result.certificate["bits"])
        self.translator = Translator(seen.statement, self.is_undefined, self._is_settled)
        self.code = self.translator.code

    def _is_settled(self, use: Let) -> bool:
        """Whether an abbreviation can be computed at once, before anything else."""
        reached = self.statement.reach(use)
        if any(isinstance(node, Sequence) or is_apply(node, "input", "min_norm", "unique") for node in reached):
            return False
        if not use.free <= self.finding.instance.keys():
            return False
        with contextlib.suppress(UndecidedError, ExhaustedError):
            return self.finding.evaluator.value(bare(use)).fault is None
        return False

    def _witness(self) -> Iterator[str]:
        for name, x in self.statement.universals.items():
            value = self.finding.instance[name]
            if isinstance(value, Term):
                code = _tidy(self.code(value) if x.shape else f"mp.mpf({self.code(value)})")
            else:
                code = certifying.literal(value, 0)
                code = code if isinstance(value, int) else f"mp.{'matrix' if x.shape else 'mpf'}({code})"
            yield f"{self.translator.name(name)} = {code}"

    def _sequences(self) -> Iterator[str]:
        for name, rule in self.statement.sequences.items():
            is_random = not self.statement.depends_on(rule).isdisjoint(self.statement.random)
            constructor = "RandomSequence" if is_random else "Sequence"
            start = "".join(f"lambda: {self.code(term)}, " for term in rule.start)
            following = f"next=lambda {self.translator.index('t')}: {self.code(rule.next)}"
            yield f"{self.translator.name(name)} = {constructor}({start}{following})"

    def _hypotheses(self) -> Iterator[str]:
        for name, x in self.statement.variables.items():
            if conditions := membership(x):
                yield f"assert {' and '.join(map(self.code, conditions))}, {f'{name}: {sort_text(x)}'!r}"
        for hypothesis in self.statement.hypotheses:
            yield f"assert {self.code(hypothesis)}, {f'{hypothesis!s:.100}'!r}"

    def _values(self) -> Iterator[str]:
        place = self.seen.place
        if place is None:
            return
        for name, index in place.indices.items():
            yield f"{self.translator.index(name)} = {index}"
        where = "".join(f"at {name} = {index}, " for name, index in place.indices.items())
        # A part under `or` or `not` may be one that the claim never reads.
        for side in shown_terms(place.part):
            fault = self.finding.evaluator.value(side, place.scope).fault
            if (constant(side) is None or isinstance(side, Variable)) and fault is None:
                label = f"{where}{side!s:.200}"
                digits = f", {self.shown}" if self.shown > 12 else ""
                yield f"show({label!r}, {self.code(side)}{digits})"

    def _failure(self) -> list[str]:
        if isinstance(self.finding.choice, Multipliers):
            names = ", ".join(self.statement.exists)
            return [*certifying.farkas(self.statement, self.finding), f"print({f'No {names} meet the conclusion.'!r})"]
        if self.statement.exists:
            raise NoScriptError("exists")
        conclusion = _tidy(self.code(self.statement.then))
        if self.is_undefined:
            return [
                f"try:\n    {conclusion}\nexcept ArithmeticError as error:",
                "    print('The conclusion has no value here:', error)",
                "else:\n    raise SystemExit('The conclusion has a value here.')",
            ]
        return [
            *map(_tidy, self._values()),
            f"conclusion = {conclusion}",
            "assert not conclusion, 'the conclusion holds here'",
            "print('The conclusion is false here.')",
        ]

    def _head(self) -> list[str]:
        labels, result = self.result.claim.labels, self.result
        what = "has no value" if self.is_undefined else "is false"
        subject = "This step of a proof" if labels.is_step else "This claim"
        lines = [f"{MARK} It needs only mpmath, and exits with 0 if it finds the failure.", "#"]
        # Python reads an encoding from the first two lines, so users' text starts on the third.
        lines += _comment(f"{labels.id}: {labels.title}\n" if labels.title else f"{labels.id}\n")
        lines += _comment(statement_text(statement_table(result.claim.statement)))
        lines += _comment(f"\n{subject} {what} at the point below: {result.reason}.")
        if self.seen.realisation or self.statement.uses("limit", "converges", "eventually"):
            lines += [line for detail in result.details if detail[-1] == "." for line in _comment(f"{detail:.400}")]
        return lines

    def text(self) -> str:
        """The whole script: the claim as a comment, the helpers, the witness, the hypotheses and the conclusion."""
        if self.finding.evaluator.used_growth:
            raise NoScriptError("eventually")
        witness = list(self._witness())
        if (since := self.finding.evaluator.since) > _EARLY:
            witness.append(f"SINCE = {since}  # the recurrences keep their form from this step on")
        tables, fits = certifying.tables(self.translator, self.finding, self.digits)
        witness += tables + (certifying.solutions(self.finding) if self.statement.uses("min_norm") else [])
        sequences, hypotheses, failure = [*self._sequences()], [*fits, *self._hypotheses()], self._failure()
        functions, constants = self.translator.functions, self.translator.constants
        sections = [
            ["# The witness.", *witness] if witness else [],
            *([_tidy(function)] for function in functions),
            [*map(_tidy, (*constants, *sequences))],
            ["# The hypotheses.", *map(_tidy, hypotheses), "print('Every hypothesis holds.')"] if hypotheses else [],
            ["# The conclusion.", *failure],
        ]
        body = "\n\n".join("\n".join(section) for section in sections if section)
        imports, definitions = borrowed(body)
        settings = f"mp.mp.dps = {self.digits}"
        parts = ["\n".join(self._head()), "\n".join([*imports, "import mpmath as mp"]), settings, *definitions, body]
        return "\n\n".join(parts) + "\n"


def script(result: Checked, seen: Revisited) -> str | None:
    """None for a witness that a script cannot show."""
    # Python's own parser gives up on brackets that nest deeply.
    unsayable = (NoScriptError, UndecidedError, ExhaustedError, SyntaxError, RecursionError, MemoryError)
    with LADDER[seen.finding.rung].active(), contextlib.suppress(*unsayable):
        return _Script(result, seen).text()
    return None
