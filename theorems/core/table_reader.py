"""Reads a statement from a table of texts, and terms in the names of a statement."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from typing import Any

from sympy.core.symbol import Str

from ..classes.declarations import CLASSES
from ..operations.operands import need_truths
from .connectives import in_place
from .errors import ClaimError, did_you_mean, refuse_unknown, under
from .extension import ExtensionPoint
from .input_limits import MAX_USES
from .names import check_name, clean_name, refuse_merged
from .parser import Reader, parse
from .recurrences import recurrence, reference
from .sorts import RANDOM, SORTS
from .source import PLAIN_DIGITS, Source, name_of
from .statement import Statement, assemble
from .terms import Let, Recurrence, Term, Variable, apply, step, variable


@ExtensionPoint
def refuse_habitual_sort(text: str) -> None:
    """May refuse a sort as a paper would write it, with the spelling to use."""


def _text(value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | Decimal):
        raise ClaimError("an expression is needed here", 'Write it in quotes, as in "[1, 2]" or "x >= 0".')
    return str(value).replace("Infinity", "inf") if isinstance(value, Decimal) else str(value)


def section_of(table: Mapping[str, Any], key: str) -> dict[str, Any]:
    section = table.get(key, {})
    if not isinstance(section, dict):
        with under(key):
            raise ClaimError(f"`{key}` must be a table", f"Write [claim.{key}], then one `name = ...` a line.")
    return section


def items_of(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _applied(call: ast.expr) -> tuple[ast.expr, list[ast.expr]]:
    return (call.func, call.args) if isinstance(call, ast.Call) and not call.keywords else (call, [])


def _header(key: str) -> tuple[str, list[str]]:
    """The name and the arguments of an abbreviation, as they are spelt."""
    header = re.fullmatch(r"([^(]*)\((.+)\)\s*", key)
    return (header[1], header[2].split(",")) if header else (key, [])


class Scope:
    """The names of one claim. Definitions are read on first use, so their order does not matter.

    `terms` holds the names that have no entry in the table: those that are passed in, and the sizes that sorts name.
    """

    def __init__(self, table: Mapping[str, Any], terms: Mapping[str, Term] | None = None) -> None:
        self.table = table
        self.keys: dict[str, tuple[str, str]] = {}
        self.parameters: dict[str, list[str]] = {}
        self.done: dict[tuple[Any, ...], Term] = {}
        self.open: list[str] = []
        self.terms = dict(terms or {})
        self.spellings = {name: name for name in self.terms}  # of each name, as it was declared
        for section in ("for", "exists", "let", "sequence"):
            for key in section_of(table, section):
                with under(section, key):
                    self._declare(section, key)
        # Sizes come first, since a sort may use one through an abbreviation before another sort names it.
        for name in (*self.names_in("for"), *self.names_in("exists")):
            with under(*self.keys[name]):
                self._declare_sizes(name)
        for name in self.parameters:
            with under(*self.keys[name]):
                # An argument hides a name of the claim, which is not meant if it is spelt otherwise.
                for argument in _header(self.keys[name][1])[1]:
                    refuse_merged([self.spellings.get(clean_name(argument), argument), argument])
        self.variables = [self.use(name) for name in self.names_in("for")]
        self.exists = [self.use(name) for name in self.names_in("exists")]

    def _declare(self, section: str, key: str) -> None:
        name, arguments = _header(key) if section == "let" else (key, [])
        # As in an expression, where x₁ is another way to type x1.
        self._note_spelling(name.translate(PLAIN_DIGITS))
        if arguments:
            name = clean_name(name)
            refuse_merged(arguments)
            self.parameters[name] = [check_name(clean_name(p)) for p in arguments]
            if len(set(self.parameters[name])) < len(self.parameters[name]):
                raise ClaimError(f"two arguments of `{name}` have one name")
        if "," in name and "(" not in name:
            raise ClaimError(f"`{name}` is several names", "Give each a line of its own.")
        name = check_name(clean_name(name))
        if name in self.keys:
            raise ClaimError(f"`{name}` is declared in `{self.keys[name][0]}` already", "Rename one of them.")
        if name in self.terms:
            raise ClaimError(f"`{name}` is a name of the claim already", "Rename it.")
        self.keys[name] = (section, key)

    def _note_spelling(self, spelling: str) -> None:
        refuse_merged([self.spellings.setdefault(clean_name(spelling), spelling), spelling])

    def names_in(self, section: str) -> list[str]:
        return [name for name, key in self.keys.items() if key[0] == section]

    def known(self) -> Iterable[str]:
        return [*self.keys, *self.terms]

    def takes_arguments(self, name: str) -> bool:
        return name in self.parameters

    def declares(self, spelling: str) -> bool:
        # A stored claim has plain names, but keeps the text of its abbreviations as it was typed.
        in_abbreviation = any(self.keys[name][0] == "let" for name in self.open)
        declared = self.spellings.get(clean_name(spelling))
        return declared is not None and (declared == spelling or in_abbreviation)

    def use(self, name: str, step: Term | None = None) -> Term:
        term = self.resolve(name, (), step)
        assert term is not None
        return term

    def header(self, name: str) -> str:
        return f"{name}({', '.join(self.parameters[name])})" if name in self.parameters else name

    def definition(self, name: str) -> str:
        return " ".join(_text(self.table["let"][self.keys[name][1]]).split())

    def resolve(self, name: str, arguments: tuple[Term, ...], step: Term | None) -> Term | None:
        if name not in self.keys:
            return self.terms.get(name)
        section, key = self.keys[name]
        if len(arguments) != len(self.parameters.get(name, ())):
            raise ClaimError(f"`{name}` is defined as {self.header(name)}", "Give it those arguments.")
        use = (name, arguments, step if section == "let" else None)
        if use not in self.done:
            if name in self.open:
                circle = " -> ".join([*self.open[self.open.index(name) :], name])
                raise ClaimError(f"this definition is circular: {circle}")
            if len(self.done) > MAX_USES:
                raise ClaimError(f"abbreviations may expand to at most {MAX_USES:,} different uses", "Use a sequence.")
            self.open.append(name)
            with under(section, key):
                self.done[use] = self._define(section, name, arguments, step)
            self.open.pop()
        return self.done[use]

    def _define(self, section: str, name: str, arguments: tuple[Term, ...], step: Term | None) -> Term:
        if section == "sequence":
            return reference(name, self._start(name, slice(1))[0])
        if section != "let":
            return self._variable(name)
        text = _text(self.table[section][self.keys[name][1]])
        value = parse(text, self, dict(zip(self.parameters.get(name, ()), arguments, strict=True)), step)
        return Let(Str(self.header(name)), Str(self.definition(name)), value, *arguments)

    def _sort(self, name: str) -> tuple[Source, str, list[ast.expr]]:
        section, key = self.keys[name]
        text = _text(self.table[section][key])
        refuse_habitual_sort(text)
        source = Source(text)
        head, sizes = _applied(source.tree)
        known, prefix = [*SORTS, *CLASSES, RANDOM, "sequence"], ""
        if source.typed(head) == "sequence":
            if len(sizes) != 1:
                raise source.blame(ClaimError("`sequence` takes one sort", "Write sequence(vector(d))."), head)
            (head, sizes), known, prefix = _applied(sizes[0]), [*SORTS, *CLASSES], "sequence "
        if (sort := source.typed(head)) not in known:
            fix = did_you_mean(sort, known, f"The sorts are: {', '.join(known)}.")
            raise source.blame(ClaimError(f"unknown sort `{sort}`", fix), head)
        return source, prefix + sort, sizes

    def _declare_sizes(self, name: str) -> None:
        source, sort, operands = self._sort(name)
        for size in operands[:1] if sort.removeprefix("sequence ") in CLASSES else operands:
            called = {node.func for node in ast.walk(size) if isinstance(node, ast.Call)}
            for node in (node for node in ast.walk(size) if isinstance(node, ast.Name) and node not in called):
                new = name_of(node)
                # Beside `floor` or the like, pi can only be meant as the constant.
                if new not in self.keys and not (called and new in ("pi", "π")):
                    self.terms.setdefault(new, variable(new, "size"))
                self._note_spelling(source.spelling(node))

    def _variable(self, name: str) -> Variable:
        source, sort, sizes = self._sort(name)
        try:
            return variable(name, sort, *map(Reader(source, self, {}, None).read, sizes))
        except ClaimError as error:
            raise source.blame(error, source.tree) from None

    def _parts(self, name: str) -> dict[str, Any]:
        key = self.keys[name][1]
        parts = self.table["sequence"][key]
        if isinstance(parts, dict):
            refuse_unknown(parts, ("start", "next"), "key", "sequence", key)
        if not isinstance(parts, dict) or len(parts) < 2 or parts["start"] == []:
            raise ClaimError(
                f"the sequence `{name}` needs `start` and `next`",
                f'Under [claim.sequence.{key}], write start = "0" and next = "{name}[t] + 1".',
            )
        return parts

    def _start(self, name: str, which: slice) -> list[Term]:
        texts = items_of(self._parts(name)["start"])[which]
        with under(*self.keys[name], "start"):
            return [parse(_text(text), self) for text in texts]

    def recurrence(self, name: str) -> Recurrence:
        self.use(name)
        start = self._start(name, slice(None))
        with under(*self.keys[name], "next"):
            text = _text(self._parts(name)["next"])
            try:
                return recurrence(name, start, parse(text, self, step=step()))
            except ClaimError as error:
                if "t" in self.keys and "`t`" in error.cause:
                    error.fix = "Inside `next`, `t` is the step. Rename the claim's own `t`."
                raise error.at(text, 0, len(text)) from None

    def truths(self, key: str) -> list[Term]:
        terms = []
        for position, value in enumerate(items_of(self.table.get(key, []))):
            with under(key, position):
                terms.append(parse(text := _text(value), self))
                try:
                    need_truths(terms[-1])
                except ClaimError as error:
                    raise error.at(text, 0, len(text)) from None
        return terms

    def check_unused(self) -> None:
        """A mistake in an abbreviation is a mistake even if nothing uses it yet."""
        used = {use[0] for use in self.done}
        for name in self.names_in("let"):
            with under(*self.keys[name]):
                if name in self.parameters:
                    Source(self.definition(name))
                elif name not in used:
                    self.use(name, None if "t" in self.keys else step())


class _ProofScope(Scope):
    def takes_arguments(self, name: str) -> bool:
        return name == "defined" or super().takes_arguments(name)

    def resolve(self, name: str, arguments: tuple[Term, ...], step: Term | None) -> Term | None:
        if name == "defined" and arguments and name not in self.keys:
            return apply(name, *arguments)
        return super().resolve(name, arguments, step)


def term_reader(statement: Statement, more: Mapping[str, str]) -> Callable[..., Term]:
    """Reads text in the names of a statement, of `more` variables with their sorts, and `defined(...)`.

    The reader's second argument is what `t` means. A variable or a sequence is the statement's own term, since the
    kernel trusts its sort and its shape. An abbreviation is read from its definition, as if the text spelt it out.
    """
    sequences = {name: reference(name, definition.start[0]) for name, definition in statement.sequences.items()}
    terms = {**statement.sizes, **statement.declared, **statement.exists, **sequences}
    scope = _ProofScope({"for": dict(more), "let": statement.lets}, terms)
    return lambda text, step=None: in_place(parse(_text(text), scope, step=step))


def read_statement(table: Mapping[str, Any]) -> Statement:
    """The statement in a claim's TOML form."""
    scope = Scope(table)
    given, then = scope.truths("given"), scope.truths("then")
    if not then:
        raise ClaimError(
            "this claim has no `then`",
            'Add then = "...", above [claim.for]: TOML puts a key into the last table that was opened.',
        )
    sequences = [scope.recurrence(name) for name in scope.names_in("sequence")]
    scope.check_unused()
    return assemble(
        given,
        then[0] if len(then) == 1 else apply("and", *then),
        variables=scope.variables,
        exists=scope.exists,
        sequences=sequences,
        lets={scope.header(name): scope.definition(name) for name in scope.names_in("let")},
    )
