"""Reads text in the claim language into terms, against a whitelist of syntax."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal, InvalidOperation
from functools import lru_cache
from typing import Any, Protocol

from ..frontend.error_hints import CALLED_ONLY, OTHER_NAMES
from ..operations.sequence_types import LATE, LATE_SPELLING
from ..operations.table import FUNCTIONS, OPERATIONS, REDUCTIONS
from .coercion import decimal, too_long
from .connectives import explicit, quantified
from .errors import ClaimError, did_you_mean
from .input_limits import MAX_TEXT
from .misreadings import refuse_misreading, refuse_scripts
from .source import Source, name_of
from .terms import Kind, Number, Term, apply, is_apply, number, over, subscript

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
    local = {**({} if step is None else {"t": step}), **(local or {})}
    try:
        return Reader(source, names, local, step).read(source.tree)
    except RecursionError:
        raise ClaimError("this expression is nested too deeply") from None


class Reader:
    def __init__(self, source: Source, names: Names, local: Mapping[str, Term], step: Term | None) -> None:
        self.source, self.names, self.local, self.step = source, names, local, step

    def read(self, node: ast.expr) -> Term:
        try:
            refuse_misreading(self.source, node)
            return self._term(node)
        except ClaimError as error:
            raise self.source.blame(error, node) from None

    def _all(self, nodes: Iterable[ast.expr]) -> list[Term]:
        return [self.read(node) for node in nodes]

    def _term(self, node: ast.expr) -> Term:
        match node:
            case ast.Constant():
                return self._constant(node)
            case ast.Name():
                spelling = self.source.spelling(node)
                if not (spelling.isascii() or node.id in self.local or self.names.declares(spelling)):
                    refuse_scripts(spelling, self._knows)
                return self._name(name_of(node))
            case ast.BinOp(op=ast.Pow(), right=ast.Name(id="T")) if not self._knows("T"):
                raise ClaimError("a transpose is not a power", "Write A.T.")
            case ast.BinOp() if type(node.op) in _BINARY:
                left, right = self.read(node.left), self.read(node.right)
                sign = self.source.between(node.left, node.right)
                if left.shape and sign.strip(" )") == "^" and self.source.typed(node.right) == "T":
                    raise ClaimError(
                        "`^T` has two readings, since `T` is a name of this claim",
                        "Write x.T for the transpose, or x**T for the power of each entry.",
                    )
                if left.shape and right.shape and set(sign) & set("·⋅×"):
                    raise ClaimError(
                        "a dot or a cross has two readings between arrays",
                        "Write x @ y for the inner or matrix product, or hadamard(x, y) entry by entry.",
                    )
                return apply(_BINARY[type(node.op)], left, right)
            case ast.BinOp(op=ast.FloorDiv()):
                return self.read(node.left) // self.read(node.right)
            case ast.BinOp(op=ast.BitAnd() | ast.BitOr()) | ast.UnaryOp(op=ast.Invert()):
                raise ClaimError("& | and ~ belong to the Python spelling", "Write `and`, `or` and `not`.")
            case ast.UnaryOp(op=ast.UAdd()):
                return self.read(node.operand)
            case ast.UnaryOp():
                return apply("neg" if isinstance(node.op, ast.USub) else "not", self.read(node.operand))
            case ast.BoolOp():
                return apply("and" if isinstance(node.op, ast.And) else "or", *self._all(node.values))
            case ast.Compare() if all(type(op) in _COMPARE for op in node.ops):
                sides = self._all([node.left, *node.comparators])
                links = [apply(_COMPARE[type(op)], *sides[i : i + 2]) for i, op in enumerate(node.ops)]
                return links[0] if len(links) == 1 else apply("and", *links)
            case ast.Compare(ops=[ast.In() | ast.NotIn() as op], comparators=[ast.Name() | ast.Subscript() as C]):
                inside = apply("member", *self._all([node.left, C]))
                return inside if isinstance(op, ast.In) else ~inside
            case ast.IfExp():
                return apply("if", *self._all([node.test, node.body, node.orelse]))
            case ast.Attribute(attr="T"):
                return self.read(node.value).T
            case ast.Attribute():
                raise ClaimError("the only attribute is .T", "Call functions by their plain name: norm(x).")
            case ast.Subscript():
                keys = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
                return subscript(self.read(node.value), [self._key(key) for key in keys])
            case ast.List() if node.elts:
                return apply("array", *self._all(node.elts))
            case ast.ListComp():
                if len(node.generators) > 1:
                    raise ClaimError("a list takes one `for`", "Nest two lists for a matrix.")
                return self._over("array", node.elt, node.generators)
            case ast.Call():
                return self._call(node)
            case ast.GeneratorExp():
                raise ClaimError(
                    "a loop must be the only argument of a reduction", "Write max(0, max(e for j in ...))."
                )
            case ast.Tuple():
                raise ClaimError(
                    "a comma cannot stand here",
                    "Write 0.5 for a decimal, [a, b] for a vector, and `and` between conditions.",
                )
        fix = "It has arithmetic, comparisons, `and`, `or`, `not`, indices and calls."
        raise self.source.known_mistake() or ClaimError("this is not part of the claim language", fix)

    def _constant(self, node: ast.Constant) -> Term:
        if node.value in ("fro", "nuc", "inf"):
            return apply(str(node.value))
        if node.value is ...:
            raise self.source.known_mistake() or ClaimError("dots cannot stand for terms")
        try:
            if type(node.value) in (int, float):
                return decimal(Decimal(self.source.typed(node)))
        except InvalidOperation:
            if isinstance(node.value, float):
                raise too_long() from None
        if isinstance(node.value, complex):
            raise ClaimError("a product needs its sign", "Write 2*j for 2j. Numbers are real.")
        if isinstance(node.value, str):
            raise ClaimError("text cannot stand here", 'Only "fro" and "nuc" take quotes, as the order of a norm.')
        if isinstance(node.value, bool):
            raise ClaimError(f"`{node.value}` is not part of the claim language", "Write the condition itself.")
        raise ClaimError(f"`{self.source.typed(node)}` is not a decimal number", "Write numbers as 16, 0.5 or 1e-3.")

    def _knows(self, name: str) -> bool:
        return name in self.local or name in self.names.known()

    def _name(self, name: str) -> Term:
        if name in self.local:
            return self.local[name]
        if (term := self.names.resolve(name, (), self.step)) is not None:
            return term
        if name in _CONSTANTS:
            return apply(_CONSTANTS[name])
        if name in FUNCTIONS:
            raise ClaimError(f"`{name}` is a function", f"Write {name}(...), with any power after the bracket.")
        if name == "t":
            raise ClaimError("`t` is the step only inside `next`", 'Declare k = "natural" and write x[k].')
        known = [*self.local, *self.names.known()]
        fix = did_you_mean(name, known, "Declare it in `for`, or in `let`.")
        for left, right in ((k, name.removeprefix(k)) for k in known if name.startswith(k)):
            if right in known:
                fix = f"Write {left}*{right} for a product, or {left} @ {right} for a matrix product."
            elif right[0] == "_" and (right[1:] in known or right[1:].isdigit()):
                fix = f"Write {left}[{right[1:]}] for an entry or a step."
        habit = "" if CALLED_ONLY.fullmatch(name) else self._other_spelling(name)
        raise ClaimError(f"unknown name `{name}`", habit or fix)

    @staticmethod
    def _other_spelling(name: str) -> str:
        return f"Write {OTHER_NAMES[name]}." if name in OTHER_NAMES else ""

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

    def _call(self, node: ast.Call) -> Term:
        if isinstance(node.func, ast.Attribute):
            self.read(node.func)
        if (F := self._function(node.func)) is not None:
            if len(node.args) != 1 or node.keywords:
                raise ClaimError(f"the function `{F}` takes one point")
            return apply("value", F, self.read(node.args[0]))
        if not isinstance(node.func, ast.Name):
            raise ClaimError("a product needs its sign", "Write 2*(a + b) for 2(a + b).")
        name, arguments = name_of(node.func), node.args
        if self.names.takes_arguments(name) and name not in self.local and not node.keywords:
            term = self.names.resolve(name, tuple(map(explicit, self._all(arguments))), self.step)
            assert term is not None
            return term
        if name not in FUNCTIONS:
            raise self.source.blame(self._not_a_function(name), node.func)
        arguments = [*arguments, *self._keywords(name, node)]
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

    @staticmethod
    def _keywords(name: str, node: ast.Call) -> list[ast.expr]:
        operands = OPERATIONS[name].operands.replace("?", "").split()
        if [keyword.arg for keyword in node.keywords] != operands[len(node.args) :][: len(node.keywords)]:
            raise ClaimError(f"`{name}` has no such keyword", f"Write {name}({', '.join(operands)}), in that order.")
        return [keyword.value for keyword in node.keywords]

    def _not_a_function(self, name: str) -> ClaimError:
        if self._knows(name):
            fix = f"Write {name}*(...) for a product, or {name}[...] for an entry or a step."
            return ClaimError(f"`{name}` is not a function", fix)
        known = [*FUNCTIONS, *filter(self.names.takes_arguments, self.names.known())]
        return ClaimError(
            f"unknown function `{name}`",
            self._other_spelling(name) or did_you_mean(name, known, f'Define it in `let`, as "{name}(u)" = "...".'),
        )

    def _over(self, op: str, body: ast.expr, loops: list[ast.comprehension]) -> Term:
        loop, *inner = loops
        match loop:
            case ast.comprehension(
                target=ast.Name() as index, iter=ast.Call(func=ast.Name(id="range"), args=ends, keywords=[])
            ) if len(ends) in (1, 2):
                start, stop = [number(0), *self._all(ends)][-2:]
            case _:
                raise ClaimError("a loop runs over range(a, b)", "Write sum(x[j] for j in range(0, n)).")
        if op == LATE and not (isinstance(start, Number) and start.type.kind is Kind.INTEGER and is_apply(stop, "inf")):
            raise ClaimError("`eventually` runs from a whole number to `inf`", LATE_SPELLING)
        if loop.ifs and op not in _FILTERS:
            raise ClaimError("`if` cannot filter this loop", "Narrow the range, or write `a if c else b`.")

        def body_at(j: Term) -> Term:
            reader = Reader(self.source, self.names, {**self.local, name_of(index): j}, self.step)
            term = reader._over(op, body, inner) if inner else reader.read(body)
            for condition in reversed(reader._all(loop.ifs)):
                term = _FILTERS[op](condition, term)
            return term

        return over(op, name_of(index), start, stop, body_at)


_FILTERS: dict[str, Callable[[Term, Term], Term]] = {
    "sum": lambda condition, term: apply("if", condition, term, 0),
    "prod": lambda condition, term: apply("if", condition, term, 1),
    "all": lambda condition, term: ~condition | term,
    LATE: lambda condition, term: ~condition | term,
    "any": lambda condition, term: condition & term,
}
