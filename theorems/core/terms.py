"""The nodes that claims are made of: sympy terms that never evaluate themselves."""

from __future__ import annotations

import itertools
import numbers
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from enum import Enum
from fractions import Fraction
from functools import cache, lru_cache
from typing import Any, ClassVar, NoReturn, Self, cast
from weakref import WeakValueDictionary

import numpy as np
import sympy
from sympy.core.symbol import Str

from .errors import ClaimError
from .input_limits import MAX_DEPTH

# Walks over a term take a few frames a level, and a sequence nests one term in another.
sys.setrecursionlimit(max(sys.getrecursionlimit(), 20 * MAX_DEPTH))


class Kind(Enum):
    REAL = "a number"
    INTEGER = "an integer"
    TRUTH = "a truth value"
    SEQUENCE = "a whole sequence"
    FUNCTION = "a function"  # its shape is that of its argument
    INPUT = "a whole per-step input"
    INFINITE = "infinite"
    WORD = "a word"  # "fro", a slice, a row of blocks: meaningful only to the operation around it


@dataclass(frozen=True)
class Type:
    kind: Kind
    shape: tuple[Term, ...] = ()


_interned: WeakValueDictionary[tuple[Any, ...], Term] = WeakValueDictionary()
_interning = threading.RLock()  # or two threads could each make their own copy of one term


_word = lru_cache(maxsize=4096)(Str)  # one object a word, which spares sympy's slow comparison


def _operator(name: str, *, flipped: bool = False) -> Callable[[Term, Any], Term]:
    return lambda self, other: apply(name, other, self) if flipped else apply(name, self, other)


@cache
def _is_users(module: str | None) -> bool:
    """In our code and the libraries that it calls, `==` asks whether two terms are one. A user asks about values."""
    return (module or "").partition(".")[0] not in {"lemmata", "sympy", *sys.stdlib_module_names}


def _refuse_values(term: Term, other: object) -> None:
    """Python would take `j == 0` for False, and build a different claim without a word."""
    if isinstance(other, Term):
        numeric = {term.type.kind, other.type.kind} <= {Kind.REAL, Kind.INTEGER}
        about_values = numeric or term.has_placeholder or other.has_placeholder
    else:
        about_values = isinstance(other, numbers.Number | sympy.Basic | sympy.MatrixBase | np.ndarray | list | tuple)
    if about_values:
        raise ClaimError(
            f"Python cannot tell whether `{term}` equals `{other!s:.60}`, so ==, != and `in` do not work on terms",
            "Write lm.eq(a, b) or lm.ne(a, b), and lm.ifelse(lm.eq(j, 0), 1, 0) for a choice. "
            "`a is b` asks whether two terms are the same.",
        )


class Term(sympy.Basic):  # type: ignore[misc]
    """Equal terms are one object, so comparing and hashing cost nothing however much they share.

    `type`, `free` (the names of the free variables) and `depth` are derived from `args`.
    """

    type: Type
    free: frozenset[str]
    depth: int
    parts: tuple[Term, ...]
    has_placeholder: ClassVar[bool] = False

    __array_ufunc__ = None
    __hash__ = object.__hash__

    def __new__(cls, *args: Any) -> Self:
        term = _interned.get((cls, *args))
        if term is None:
            parts = tuple(arg for arg in args if isinstance(arg, Term))
            term = sympy.Basic.__new__(_guarded(cls) if any(p.has_placeholder for p in parts) else cls, *args)
            term.parts = parts
            term.depth = 1 + max((part.depth for part in term.parts), default=0)
            if term.depth > MAX_DEPTH:
                raise ClaimError(
                    f"this expression nests more than {MAX_DEPTH} operations",
                    "Write a long sum as sum(e for j in range(a, b)), or a long product as a sequence.",
                )
            term.free = frozenset().union(*(part.free for part in term.parts))
            term._derive()
            with _interning:
                term = _interned.setdefault((cls, *args), term)
        return cast(Self, term)

    def _derive(self) -> None:
        raise NotImplementedError

    @property
    def shape(self) -> tuple[Term, ...]:
        return self.type.shape

    @property
    def __sympy__(self) -> bool:
        # Otherwise a native `N @ G` takes our matrix for a scalar, and moves it to the front.
        return not self.shape

    @property
    def free_symbols(self) -> set[Any]:
        # sympy cannot see its symbols inside our terms, and would sum x[j] over j as a constant.
        if any(is_apply(node, "assuming") for node in walk(self)):
            self._refuse_sympy()
        return set()

    def _holds_symbol_of(self, expression: Any) -> bool:
        symbols = expression.atoms(sympy.Symbol) if isinstance(expression, sympy.Basic) else ()
        names = {symbol.name for symbol in symbols if not symbol.is_Dummy}
        return bool(names) and any(is_apply(x, "assuming") and x.parts[0].spelling in names for x in walk(self))

    def has(self, *patterns: Any) -> bool:
        # Told that a*p has no p, sympy.limit would return it unchanged.
        if any(map(self._holds_symbol_of, patterns)):
            self._refuse_sympy()
        return bool(super().has(*patterns))

    def subs(self, *pairs: Any, simultaneous: bool = False) -> Term:
        """As in sympy, but nothing is evaluated and no string is run."""
        from .coercion import as_term

        items = dict([pairs] if len(pairs) == 2 else pairs[0]).items()
        values = {as_term(old): as_term(new) for old, new in items}
        for old, new in () if simultaneous else values.items():
            if chained := [node for node in walk(new) if node in values and node is not old]:
                raise ClaimError(
                    f"`subs` both brings in `{chained[0]}` and replaces it, which has two readings",
                    "Call subs once for each step, or pass simultaneous=True.",
                )
        return _replaced(self, values)

    # sympy calls these two on a term inside one of its expressions, and would not find its symbols there.
    def _subs(self, old: Any, new: Any, **hints: Any) -> Term:
        return self._xreplace({old: new})[0]

    def _xreplace(self, rule: Mapping[Any, Any]) -> tuple[Term, bool]:
        pairs = [(old, new) for old, new in rule.items() if isinstance(old, Term) or self._holds_symbol_of(old)]
        if any(isinstance(new, sympy.Basic) and new.atoms(sympy.Dummy) for _, new in pairs):
            self._refuse_sympy()  # a step of one of sympy's algorithms
        replaced = self.subs(pairs, simultaneous=True)
        return replaced, replaced is not self

    def with_parts(self, parts: Iterable[Term]) -> Term:
        replacements = iter(parts)
        return cast(Term, self.func(*(next(replacements) if isinstance(a, Term) else a for a in self.args)))

    def __eq__(self, other: object) -> bool:
        if self is not other and _is_users(sys._getframemodulename(1)):
            _refuse_values(self, other)
        return self is other

    def __ne__(self, other: object) -> bool:
        if self is not other and _is_users(sys._getframemodulename(1)):
            _refuse_values(self, other)
        return self is not other

    def __bool__(self) -> NoReturn:
        raise ClaimError(
            f"`{self}` is a term, so Python cannot tell whether it is true",
            "Write (0 < x) & (x < 1) for a chain, & | ~ for and, or, not, and lm.max, lm.min, "
            "lm.where or lm.ifelse for a choice.",
        )

    def __iter__(self) -> NoReturn:
        raise TypeError("a term cannot be iterated: write lm.sum(x), or lm.sum(lambda j: x[j], 0, n)")

    def __index__(self) -> NoReturn:
        raise TypeError(f"`{self}` is a term, not a Python number: write lm.sqrt(x), or lm.sum(lambda j: x[j], 0, n)")

    def __xor__(self, other: Any) -> NoReturn:
        raise ClaimError("`^` is not a power in Python", "Write **.")

    __rxor__ = __xor__

    def _refuse_sympy(self, *arguments: Any, **options: Any) -> NoReturn:
        raise ClaimError(f"sympy's functions cannot take the term `{self}`", "Write lm.sqrt, lm.abs, lm.exp, ....")

    _eval_power = _eval_Abs = diff = replace = _refuse_sympy

    def __array_function__(self, function: Callable[..., Any], types: Any, arguments: Any, options: Any) -> Any:
        if not _is_users(sys._getframemodulename(1)):
            return function.__wrapped__(*arguments, **options)  # type: ignore[attr-defined]
        # numpy takes a term for one number, so np.dot(x, y) would be x*y and np.transpose(A) would be A.
        raise ClaimError(
            f"numpy's `{function.__name__}` cannot take the term `{self}`",
            "Write x @ y, A.T, lm.sum(x), lm.norm(x), ....",
        )

    def __getitem__(self, key: Any) -> Term:
        return subscript(self, key if isinstance(key, tuple) else (key,))

    def __call__(self, *points: Any) -> Term:
        return apply("value", self, *points)

    def __contains__(self, point: object) -> NoReturn:
        raise ClaimError("Python turns `in` into a plain True or False", "Write lm.member(x, C).")

    @property
    def T(self) -> Term:
        return apply("transpose", self)

    def __neg__(self) -> Term:
        return apply("neg", self)

    def __pos__(self) -> Term:
        return self

    def __abs__(self) -> Term:
        return apply("abs", self)

    def __invert__(self) -> Term:
        return apply("not", self)

    def __floordiv__(self, other: Any) -> Term:
        return apply("floor", apply("div", self, other))

    def __rfloordiv__(self, other: Any) -> Term:
        return apply("floor", apply("div", other, self))

    __add__, __radd__ = _operator("add"), _operator("add", flipped=True)
    __sub__, __rsub__ = _operator("sub"), _operator("sub", flipped=True)
    __mul__, __rmul__ = _operator("mul"), _operator("mul", flipped=True)
    __truediv__, __rtruediv__ = _operator("div"), _operator("div", flipped=True)
    __mod__, __rmod__ = _operator("mod"), _operator("mod", flipped=True)
    __pow__, __rpow__ = _operator("pow"), _operator("pow", flipped=True)
    __matmul__, __rmatmul__ = _operator("matmul"), _operator("matmul", flipped=True)
    __and__, __rand__ = _operator("and"), _operator("and", flipped=True)
    __or__, __ror__ = _operator("or"), _operator("or", flipped=True)
    __lt__, __le__, __gt__, __ge__ = map(_operator, ("lt", "le", "gt", "ge"))

    def __str__(self) -> str:
        from .printer import to_text

        return to_text(self)

    __repr__ = __str__

    def _sympystr(self, printer: Any) -> str:
        return str(self)

    def _latex(self, printer: Any) -> str:
        from ..frontend.latex_printer import to_latex

        return to_latex(self)


def _unknown_fact(name: str) -> property:
    """sympy answers None, which `1 if j.is_even else 0` would take for False."""

    def ask(term: Term) -> None:
        if _is_users(sys._getframemodulename(1)):
            raise ClaimError(
                f"`{name}` is a question for sympy's expressions, and `{term}` is a term",
                "Write the condition, as in lm.ifelse(lm.eq(j % 2, 0), 1, 0).",
            )

    return property(ask)


for _fact in (
    "positive",
    "negative",
    "nonnegative",
    "nonpositive",
    "zero",
    "nonzero",
    "integer",
    "even",
    "odd",
    "prime",
):
    setattr(Term, f"is_{_fact}", _unknown_fact(f"is_{_fact}"))


def _guarded_hash(term: Term) -> int:
    if not term.shape and _is_users(sys._getframemodulename(1)):
        raise ClaimError(
            f"`{term}` stands for many values at once, so Python cannot look it up in a dict or a set",
            "Write lm.array([a, b, c])[j] for a table, or lm.ifelse(lm.eq(j, 0), a, b).",
        )
    return object.__hash__(term)


_guarded_classes: dict[type[Term], type[Term]] = {}


def _guarded(cls: type[Term]) -> type[Term]:
    """The class of terms that hold a placeholder. Only they pay for a hash that is written in Python."""
    if cls.has_placeholder:
        return cls
    if cls not in _guarded_classes:
        # A sibling that passes for `cls`: Python asks a subclass first, which would turn `a > j` into `j < a`.
        members = {"__hash__": _guarded_hash, "has_placeholder": True, "func": cls, "__class__": cls}
        _guarded_classes[cls] = type(cls.__name__, cls.__bases__, {**vars(cls), **members})
    return _guarded_classes[cls]


def placeholder[T: Term](term: T) -> T:
    """A copy to pass to a user's function, in which `j in {0, 1}` must not come out as False."""
    return cast(T, _guarded(type(term))(*term.args))


class Number(Term):
    """A decimal that is not negative. Args: a sympy Rational."""

    value: Fraction

    def _derive(self) -> None:
        self.value = Fraction(int(self.args[0].p), int(self.args[0].q))
        self.type = Type(Kind.INTEGER if self.value.denominator == 1 else Kind.REAL)


class Variable(Term):
    """Args: name, sort, then the sort's sizes and parameters.

    The sort `index` marks a bound variable, and `sequence vector` an input whose terms have the sort `vector`.
    In Python, until a claim collects it, two more args may tell it from another that gets the same name: the
    name as it was spelt, and the assumptions of its sympy symbol.
    """

    name: str
    sort: str
    item_sort: str
    spelling: str
    assumed: str

    def _derive(self) -> None:
        from .sorts import type_of_sort

        self.name, self.sort = self.args[0].name, self.args[1].name
        origin = [arg.name for arg in self.args[2 + len(self.parts) :]]
        self.spelling, self.assumed = origin or (self.name, "")
        self.item_sort = self.sort.removeprefix("sequence ")
        self.type = type_of_sort(self.sort, self.parts)
        self.free |= {self.name}


class Apply(Term):
    """Args: the name of an operation, then its operands."""

    op: str

    def __new__(cls, op: Any, *operands: Any) -> Self:
        if not all(isinstance(operand, Term) for operand in operands):
            from .coercion import as_term

            operands = tuple(map(as_term, operands))
        return super().__new__(cls, op, *operands)

    def _derive(self) -> None:
        from ..operations.table import OPERATIONS

        self.op = self.args[0].name
        self.type = OPERATIONS[self.op].type_of(self.parts)


class Over(Term):
    """`op(body for index in range(start, stop))`. Args: op, index, start, stop, body."""

    op: str
    index: Variable
    start: Term
    stop: Term
    body: Term

    def _derive(self) -> None:
        from ..operations.sequence_types import over_range

        self.op = self.args[0].name
        self.index, self.start, self.stop, self.body = self.args[1:]
        self.free = self.start.free | self.stop.free | (self.body.free - {self.index.name})
        self.type = over_range(self)


class Let(Term):
    """One use of an abbreviation, which means its value. Args: header, definition, value, arguments."""

    header: str  # "W" or "g(x)"
    definition: str
    name: str
    value: Term
    arguments: tuple[Term, ...]

    def _derive(self) -> None:
        self.header, self.definition = self.args[0].name, self.args[1].name
        self.name = self.header.rpartition("(")[0] if self.parts[1:] else self.header
        self.value, self.arguments = self.parts[0], self.parts[1:]
        self.type = self.value.type


class Recurrence(Term):
    """The definition of a sequence. Args: name, the term at t + 1, then the first terms."""

    name: str
    next: Term
    start: tuple[Term, ...]

    def _derive(self) -> None:
        self.name, self.next, self.start = self.args[0].name, self.parts[0], self.parts[1:]
        self.free = (self.next.free - {"t"}).union(*(first.free for first in self.start))
        self.type = Type(Kind.WORD)


class Sequence(Term):
    """Args: name, the shape of a term, then any recurrences that it carries.

    In Python a sequence carries its definition until a claim collects it.
    """

    name: str

    def _derive(self) -> None:
        self.name = self.args[0].name
        self.type = Type(Kind.SEQUENCE, tuple(p for p in self.parts if not isinstance(p, Recurrence)))


def apply(op: str, *operands: Any) -> Term:
    if op in ("and", "or"):
        # Kept flat, so that a chain of comparisons and its spelling with `and` are one term.
        operands = tuple(p for o in operands for p in (o.parts if is_apply(o, op) else (o,)))
    return Apply(_word(op), *operands)


def number(value: int | Fraction) -> Term:
    """A whole number or a terminating decimal."""
    literal = Number(sympy.Rational(abs(value.numerator), value.denominator))
    return -literal if value < 0 else literal


def variable(name: str, sort: str, *sizes: Term) -> Variable:
    return Variable(_word(name), _word(sort), *sizes)


def spelt(x: Variable, spelling: str, assumed: str = "") -> Variable:
    """The variable, with what the user's program knows it by."""
    return Variable(*x.args, _word(spelling), _word(assumed)) if assumed or spelling != x.name else x


def step() -> Variable:
    return variable("t", "index")


def subscript(base: Term, keys: Iterable[Any]) -> Term:
    def one(key: Any) -> Any:
        if not isinstance(key, slice):
            return key
        if key.step is not None:
            raise ClaimError("a slice takes no step", "Write [x[2*j] for j in range(0, m)].")
        return apply("slice", *(apply("open") if end is None else end for end in (key.start, key.stop)))

    return apply({Kind.SEQUENCE: "step", Kind.INPUT: "input"}.get(base.type.kind, "index"), base, *map(one, keys))


def bare(term: Term) -> Term:
    """The term that an abbreviation stands for."""
    while isinstance(term, Let):
        term = term.value
    return term


def is_apply(term: object, *ops: str) -> bool:
    return isinstance(term, Apply) and term.op in ops


def integer_operands(term: Term) -> tuple[Term, ...]:
    """The operands that are sizes, indices or steps, and so must be the same integer across a batch."""
    if isinstance(term, Over):
        return term.start, term.stop
    if isinstance(term, Variable):
        return tuple(part for part in term.parts if part in term.shape or term.sort == "uniform")
    if is_apply(term, "zeros", "ones", "eye"):
        return term.parts
    return term.parts[1:] if is_apply(term, "index", "step", "input", "mpow", "root") else ()


def walk(*terms: Term) -> Iterator[Term]:
    """Each distinct subterm once, parts before the whole, from left to right."""
    seen: set[Term] = set()
    stack = [(term, False) for term in reversed(terms)]
    while stack:
        term, ready = stack.pop()
        if ready:
            yield term
        elif term not in seen:
            seen.add(term)
            stack += [(term, True), *((part, False) for part in reversed(term.parts))]


def rewrite(term: Term, rule: Callable[[Term], Term]) -> Term:
    """Apply `rule` to every subterm, from the leaves up."""
    done: dict[Term, Term] = {}
    for node in walk(term):
        parts = tuple(map(done.__getitem__, node.parts))
        done[node] = rule(node if parts == node.parts else node.with_parts(parts))
    return done[term]


def unabbreviated(term: Term) -> Term:
    return rewrite(term, lambda node: node.value if isinstance(node, Let) else node)


def substitute(term: Term, values: Mapping[str, Term]) -> Term:
    """Replace free variables by name. A bound index is renamed where it would capture one."""
    done: dict[Term, Term] = {}

    def visit(node: Term) -> Term:
        if node.free.isdisjoint(values):
            return node
        if node not in done:
            if isinstance(node, Variable) and node.name in values:
                done[node] = values[node.name]
            elif isinstance(node, Over):
                done[node] = over(
                    node.op,
                    node.index.name,
                    visit(node.start),
                    visit(node.stop),
                    lambda index: substitute(node.body, {**values, node.index.name: index}),
                )
            else:
                done[node] = node.with_parts(map(visit, node.parts))
        return done[node]

    return visit(term)


def _replaced(term: Term, values: Mapping[Term, Term]) -> Term:
    """Replace whole subterms. A bound index is renamed where it would capture a variable."""
    done = dict(values)

    def visit(node: Term) -> Term:
        if node not in done:
            parts = tuple(map(visit, node.parts))
            if parts == node.parts:
                done[node] = node
            elif isinstance(node, Let):
                done[node] = parts[0]  # the text of its definition may no longer be true
            elif isinstance(node, Over):
                name = node.index.name
                done[node] = over(node.op, name, parts[1], parts[2], lambda j: visit(substitute(node.body, {name: j})))
            else:
                done[node] = node.with_parts(parts)
        return done[node]

    return visit(term)


_serial = itertools.count()


def fresh_index(hint: str) -> Variable:
    """An index whose name no user can type."""
    return variable(f"{hint.partition('#')[0]}#{next(_serial)}", "index")


def over(
    op: str, hint: str, start: Term, stop: Term, body_at: Callable[[Variable], Term], *, guarded: bool = False
) -> Term:
    """Bind an index, named `hint` unless the body uses that name for something else.

    `guarded` is for a body that a user's function builds.
    """
    index = placeholder(fresh_index(hint)) if guarded else fresh_index(hint)
    body = body_at(index)
    taken = {name.partition("#")[0] for name in body.free - {index.name}}
    taken |= {node.name for node in walk(body) if isinstance(node, Let | Sequence)}
    taken |= {node.op for node in walk(body) if is_apply(node, "pi", "inf")}
    names = itertools.chain([hint], (f"{hint}{n}" for n in itertools.count(1)))
    named = variable(next(name for name in names if name not in taken), "index")
    return Over(_word(op), named, start, stop, _rename(body, index, named))


def _rename(body: Term, old: Variable, new: Variable) -> Term:
    # An inner binder that uses `old` has avoided its hint, so the plain case captures nothing.
    if old.name.partition("#")[0] != new.name:
        return substitute(body, {old.name: new})
    return rewrite(body, lambda node: new if node is old else node)
