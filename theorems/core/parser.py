"""Reads text in the claim language into terms, against a whitelist of syntax."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal, InvalidOperation
from functools import lru_cache
from typing import Any, Protocol

from ..operations.sequence_types import LATE, LATE_SPELLING
from ..operations.table import FUNCTIONS, OPERATIONS, REDUCTIONS
from .connectives import explicit, joined, quantified
from .errors import ClaimError
from .extension import ExtensionPoint
from .input_limits import MAX_TEXT
from .literals import NORM_NAMES, decimal, too_long
from .source import Source, name_of
from .substitution import over
from .terms import DEFINITIONS, Kind, Number, Term, apply, is_apply, number, subscript

_BINARY = {
    **{ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "div"},
    **{ast.Mod: "mod", ast.Pow: "pow", ast.MatMult: "matmul"},
}
_COMPARE = {ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge", ast.Eq: "eq", ast.NotEq: "ne"}
_CONSTANTS = {"pi": "pi", "π": "pi", "inf": "inf"}


class Names(Protocol):
    """What the names in an expression mean."""

    def known(self) -> Iterable[str]: ...

    def declares(self, spelling: str) -> bool: ...

    def takes_arguments(self, name: str) -> bool: ...

    def resolve(self, name: str, arguments: tuple[Term, ...], step: Term | None) -> Term | None: ...


class Fixed:
    """Names with given values."""

    def __init__(self, values: Mapping[str, Term]) -> None:
        self.values = values

    def known(self) -> Iterable[str]:
        return self.values

    def declares(self, spelling: str) -> bool:
        return spelling in self.values

    def takes_arguments(self, name: str) -> bool:
        return False

    def resolve(self, name: str, arguments: tuple[Term, ...], step: Term | None) -> Term | None:
        return self.values.get(name)


# The texts of families and laws are read again for every claim.
_SHORT, _short_source = 500, lru_cache(maxsize=512)(Source)


def parse(text: str, names: Names, local: Mapping[str, Term] | None = None, step: Term | None = None) -> Term:
    """`step` is what `t` means, inside `next`."""
    if len(text) > MAX_TEXT:
        raise ClaimError(f"an expression may have at most {MAX_TEXT:,} characters")
    source = _short_source(text) if len(text) <= _SHORT else Source(text)
    local = dict(local or {})
    if step is not None:
        local.setdefault("t", step)
    try:
        return Reader(source, names, local, step).read(source.tree)
    except RecursionError:
        raise ClaimError("this expression is nested too deeply") from None


@ExtensionPoint
def refuse_misreading(reader: Reader, node: ast.expr) -> None:
    """May refuse a node that Python reads otherwise than whoever typed it."""


@ExtensionPoint
def refuse_ambiguous_sign(source: Source, node: ast.BinOp, left: Term, right: Term) -> None:
    """May refuse a sign that has two readings between these operands."""


@ExtensionPoint
def unreadable(reader: Reader, node: ast.expr) -> ClaimError:
    """The error for a node that has no reading: an unknown name or function, or syntax outside the language."""
    return ClaimError("this is not part of the claim language")


class Reader:
    """Turns the nodes of one source into terms. `local` holds the indices and arguments, which hide other names."""

    def __init__(self, source: Source, names: Names, local: Mapping[str, Term], step: Term | None) -> None:
        self.source, self.names, self.local, self.step = source, names, local, step

    def read(self, node: ast.expr) -> Term:
        try:
            refuse_misreading.provider(self, node)
            if (term := self._term(node)) is None:
                raise unreadable(self, node)
            return term
        except ClaimError as error:
            raise self.source.blame(error, node) from None

    def knows(self, name: str) -> bool:
        return name in self.local or name in self.names.known()

    def _all(self, nodes: Iterable[ast.expr]) -> list[Term]:
        return [self.read(node) for node in nodes]

    def _term(self, node: ast.expr) -> Term | None:
        match node:
            case ast.Constant():
                return self._constant(node)
            case ast.Name():
                return self._name(name_of(node))
            case ast.BinOp():
                return self._binary(node)
            case ast.UnaryOp():
                return self._unary(node)
            case ast.BoolOp():
                return apply("and" if isinstance(node.op, ast.And) else "or", *self._all(node.values))
            case ast.Compare(ops=[ast.In() | ast.NotIn() as op], comparators=[ast.Name() | ast.Subscript() as C]):
                inside = apply("member", *self._all([node.left, C]))
                return inside if isinstance(op, ast.In) else ~inside
            case ast.Compare():
                return self._comparison(node)
            case ast.IfExp():
                return apply("if", *self._all([node.test, node.body, node.orelse]))
            case ast.Attribute(attr="T"):
                return self.read(node.value).T
            case ast.Subscript():
                keys = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
                return subscript(self.read(node.value), [self._key(key) for key in keys])
            case ast.List(elts=[_, *_]):
                return apply("array", *self._all(node.elts))
            case ast.ListComp(generators=[_]):
                return self._over("array", node.elt, node.generators)
            case ast.Call():
                return self._call(node)
        return None

    def _binary(self, node: ast.BinOp) -> Term | None:
        if isinstance(node.op, ast.FloorDiv):
            return self.read(node.left) // self.read(node.right)
        if type(node.op) not in _BINARY:
            return None
        left, right = self.read(node.left), self.read(node.right)
        refuse_ambiguous_sign.provider(self.source, node, left, right)
        return apply(_BINARY[type(node.op)], left, right)

    def _unary(self, node: ast.UnaryOp) -> Term | None:
        match node.op:
            case ast.UAdd():
                return self.read(node.operand)
            case ast.USub():
                return apply("neg", self.read(node.operand))
            case ast.Not():
                return apply("not", self.read(node.operand))
        return None

    def _comparison(self, node: ast.Compare) -> Term | None:
        """a < b <= c is a < b and b <= c."""
        if not all(type(op) in _COMPARE for op in node.ops):
            return None
        sides = self._all([node.left, *node.comparators])
        links = [apply(_COMPARE[type(op)], *sides[i : i + 2]) for i, op in enumerate(node.ops)]
        return joined("and", links)

    def _constant(self, node: ast.Constant) -> Term | None:
        if node.value in NORM_NAMES:
            return apply(str(node.value))
        if type(node.value) not in (int, float):
            return None
        try:
            return decimal(Decimal(self.source.typed(node)))
        except InvalidOperation:
            if isinstance(node.value, float):
                raise too_long() from None
            return None

    def _name(self, name: str) -> Term | None:
        if name in self.local:
            return self.local[name]
        if (term := self.names.resolve(name, (), self.step)) is not None:
            return term
        return apply(_CONSTANTS[name]) if name in _CONSTANTS else None

    def _key(self, node: ast.expr) -> Any:
        if isinstance(node, ast.Slice):
            return slice(*(end and self.read(end) for end in (node.lower, node.upper, node.step)))
        return self.read(node)

    def _function(self, node: ast.expr) -> Term | None:
        """The function variable, or the sum of them, that is being called."""
        if isinstance(node, ast.Name):
            name = name_of(node)
            known = name in self.local or (name in self.names.known() and not self.names.takes_arguments(name))
            if not known or name in FUNCTIONS:
                return None
        F = self.read(node)
        if F.type.kind is Kind.INPUT:
            raise ClaimError(f"`{F}` is a whole sequence", f"Write {F}[t](x) for the value of one of its terms.")
        return F if F.type.kind is Kind.FUNCTION else None

    def _call(self, node: ast.Call) -> Term | None:
        if isinstance(node.func, ast.Attribute):
            self.read(node.func)
        if (F := self._function(node.func)) is not None:
            if len(node.args) != 1 or node.keywords:
                raise ClaimError(f"the function `{F}` takes one point")
            return apply("value", F, self.read(node.args[0]))
        if not isinstance(node.func, ast.Name):
            return None
        name = name_of(node.func)
        if self.names.takes_arguments(name) and name not in self.local and not node.keywords:
            return self.names.resolve(name, tuple(map(explicit, self._all(node.args))), self.step)
        if name in FUNCTIONS:
            return self._operation(name, _arguments(name, OPERATIONS[name].parameters, node))
        if name in DEFINITIONS and not self.knows(name):  # any name of the claim comes first
            return apply(name, *self._all(_arguments(name, DEFINITIONS[name].parameters, node)))
        return None

    def _operation(self, name: str, arguments: list[ast.expr]) -> Term:
        if name in ("sum", "prod") and arguments[1:]:
            raise ClaimError(f"`{name}` takes an array or a loop", f"Write {name}(x[j] for j in range(0, n)).")
        if name == "log" and arguments[1:]:
            raise ClaimError("`log` takes no base", "Write log(a)/log(2).")
        match arguments:
            case [ast.GeneratorExp() as loop] if name == "eventually":
                if loop.generators[1:]:
                    raise ClaimError("`eventually` takes one `for`", LATE_SPELLING)
                return apply(name, self._over(LATE, loop.elt, loop.generators))
            case [ast.GeneratorExp() | ast.ListComp() as loop] if name in REDUCTIONS:
                if isinstance(loop, ast.GeneratorExp) or name in ("all", "any"):
                    return self._over(name, loop.elt, loop.generators)
            case [ast.List(elts=[_, *_] as conditions)] if name in ("all", "any"):
                return quantified(name, self._all(conditions))
            case [ast.List(elts=rows)] if name == "block":
                pieces = [apply("row", *self._all(r.elts)) if isinstance(r, ast.List) else self.read(r) for r in rows]
                return apply("block", *pieces)
        return apply(name, *self._all(arguments))

    def _range(self, loop: ast.comprehension) -> tuple[str, Term, Term]:
        """The index, the start and the end of `for j in range(a, b)`."""
        match loop.target, loop.iter:
            case ast.Name() as index, ast.Call(func=ast.Name(id="range"), args=[stop], keywords=[]):
                return name_of(index), number(0), self.read(stop)
            case ast.Name() as index, ast.Call(func=ast.Name(id="range"), args=[start, stop], keywords=[]):
                return name_of(index), self.read(start), self.read(stop)
        raise ClaimError("a loop runs over range(a, b)", "Write sum(x[j] for j in range(0, n)).")

    def _over(self, op: str, body: ast.expr, loops: list[ast.comprehension]) -> Term:
        loop, *inner = loops
        index, start, stop = self._range(loop)
        if op == LATE and not (isinstance(start, Number) and start.type.kind is Kind.INTEGER and is_apply(stop, "inf")):
            raise ClaimError("`eventually` runs from a whole number to `inf`", LATE_SPELLING)
        if loop.ifs and op not in _FILTERS:
            raise ClaimError("`if` cannot filter this loop", "Narrow the range, or write `a if c else b`.")

        def body_at(j: Term) -> Term:
            reader = Reader(self.source, self.names, {**self.local, index: j}, self.step)
            term = reader._over(op, body, inner) if inner else reader.read(body)
            for condition in reversed(reader._all(loop.ifs)):
                term = _FILTERS[op](condition, term)
            return term

        return over(op, index, start, stop, body_at)


def _arguments(name: str, parameters: list[str], call: ast.Call) -> list[ast.expr]:
    """Those of a call, whose keywords must be the next parameters in order."""
    following = parameters[len(call.args) :]
    if [keyword.arg for keyword in call.keywords] != following[: len(call.keywords)]:
        raise ClaimError(f"`{name}` has no such keyword", f"Write {name}({', '.join(parameters)}), in that order.")
    return [*call.args, *(keyword.value for keyword in call.keywords)]


_FILTERS: dict[str, Callable[[Term, Term], Term]] = {
    "sum": lambda condition, term: apply("if", condition, term, 0),
    "prod": lambda condition, term: apply("if", condition, term, 1),
    "all": lambda condition, term: ~condition | term,
    LATE: lambda condition, term: ~condition | term,
    "any": lambda condition, term: condition & term,
}
