"""The nodes that claims are made of: sympy terms that never evaluate themselves."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from fractions import Fraction
from functools import lru_cache, singledispatch
from typing import Any, ClassVar, Protocol, Self, TypeGuard, cast
from weakref import WeakValueDictionary

import sympy
from sympy.core.symbol import Str

from .errors import ClaimError, UnknownOperationError
from .extension import ExtensionPoint
from .input_limits import MAX_DEPTH
from .protocols import Opaque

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


as_word = lru_cache(maxsize=4096)(Str)  # one object a word, which spares sympy's slow comparison

# How the type of a node follows from its parts, by the name of its operation. `operations/table.py` fills these.
OPERATION_TYPES: dict[str, Callable[[tuple[Term, ...]], Type]] = {}
LOOP_TYPES: dict[str, Callable[[Over], Type]] = {}


class Definition(Protocol):
    """An operation that is defined by others."""

    @property
    def parameters(self) -> list[str]: ...

    @property
    def latex(self) -> str: ...

    def use(self, operands: tuple[Term, ...]) -> Defined: ...


# `operations/defined_words.py` fills this.
DEFINITIONS: dict[str, Definition] = {}


@ExtensionPoint
def type_of_variable(sort: str, sizes: tuple[Term, ...], /) -> Type:
    raise NotImplementedError("`sorts.py` provides it")


@ExtensionPoint
def text_of(term: Term) -> str:
    """What `str` gives. `frontend/printer.py` provides the claim language, and no verdict may rest on its being right.

    Trusted code uses it in messages, in the name of an abbreviation, whose meaning is its value, and to choose among
    equal terms, such as min(a, b) and min(b, a). It never reads it back, and never takes equal texts for equal terms.
    """
    return f"{type(term).__name__}({', '.join(map(str, term.args))})"


@ExtensionPoint
def placeholder_class(cls: type[Term]) -> type[Term]:
    """The class for a node of `cls` that holds the argument of a user's function."""
    return cls


@singledispatch
def as_term(value: Any) -> Term:
    """The term for a value. `literals.py` registers the exact ones, and `frontend/python_values.py` the rest."""
    raise ClaimError(f"{value!r:.60} cannot be part of a claim")


def _operator(name: str, *, flipped: bool = False) -> Callable[[Term, Any], Term]:
    return lambda self, other: apply(name, other, self) if flipped else apply(name, self, other)


class Term(Opaque):
    """Equal terms are one object, so comparing and hashing cost nothing however much they share.

    `type`, `free` (the names of the free variables) and `depth` are derived from `args`.
    """

    type: Type
    free: frozenset[str]
    depth: int
    parts: tuple[Term, ...]
    has_placeholder: ClassVar[bool] = False

    def __new__(cls, *args: Any) -> Self:
        term = _interned.get((cls, *args))
        if term is None:
            parts = tuple(arg for arg in args if isinstance(arg, Term))
            made = placeholder_class(cls) if any(part.has_placeholder for part in parts) else cls
            term = sympy.Basic.__new__(made, *args)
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

    def with_parts(self, parts: Iterable[Term]) -> Term:
        """The same kind of node, over other parts."""
        replacements = iter(parts)
        return cast(Term, self.func(*(next(replacements) if isinstance(a, Term) else a for a in self.args)))

    def __getitem__(self, key: Any) -> Term:
        return subscript(self, key if isinstance(key, tuple) else (key,))

    def __call__(self, *points: Any) -> Term:
        return apply("value", self, *points)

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
        return text_of.provider(self)

    __repr__ = __str__


@as_term.register(Term)
def _itself(term: Term) -> Term:
    return term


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
        self.name, self.sort = self.args[0].name, self.args[1].name
        origin = [arg.name for arg in self.args[2 + len(self.parts) :]]
        self.spelling, self.assumed = origin or (self.name, "")
        self.item_sort = self.sort.removeprefix("sequence ")
        self.type = type_of_variable.provider(self.sort, self.parts)
        self.free |= {self.name}


class Apply(Term):
    """Args: the name of an operation, then its operands."""

    op: str

    def __new__(cls, op: Any, *operands: Any) -> Self:
        if not all(isinstance(operand, Term) for operand in operands):
            operands = tuple(map(as_term, operands))
        return super().__new__(cls, op, *operands)

    def _derive(self) -> None:
        self.op = self.args[0].name
        if self.op not in OPERATION_TYPES:
            raise UnknownOperationError(self.op, OPERATION_TYPES)
        self.type = OPERATION_TYPES[self.op](self.parts)


class Over(Term):
    """`op(body for index in range(start, stop))`. Args: op, index, start, stop, body."""

    op: str
    index: Variable
    start: Term
    stop: Term
    body: Term

    def _derive(self) -> None:
        self.op = self.args[0].name
        self.index, self.start, self.stop, self.body = self.args[1:]
        self.free = self.start.free | self.stop.free | (self.body.free - {self.index.name})
        if self.op not in LOOP_TYPES:
            raise UnknownOperationError(self.op, LOOP_TYPES)
        self.type = LOOP_TYPES[self.op](self)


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


class Defined(Let):
    """One use of a defined operation: an abbreviation of the language, and not of a claim.

    Its value is always its definition at its arguments, so its text reads back to it.
    """

    def with_parts(self, parts: Iterable[Term]) -> Term:
        """The new value, under the operation's name if the definition still gives it."""
        value, *arguments = parts
        with suppress(ClaimError):
            use = DEFINITIONS[self.name].use(tuple(arguments))
            if use.value is value:
                return use
        return value


def is_own_let(term: Term) -> TypeGuard[Let]:
    """Whether this is a use of an abbreviation that a claim must define."""
    return isinstance(term, Let) and not isinstance(term, Defined)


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
    """The term op(operands). An operand that is not a term passes through `as_term`."""
    if op in DEFINITIONS:
        return DEFINITIONS[op].use(tuple(map(as_term, operands)))
    if op in ("and", "or"):
        # Kept flat, so that a chain of comparisons and its spelling with `and` are one term.
        operands = tuple(p for o in operands for p in (o.parts if is_apply(o, op) else (o,)))
    return Apply(as_word(op), *operands)


def number(value: int | Fraction) -> Term:
    """A whole number or a terminating decimal."""
    literal = Number(sympy.Rational(abs(value.numerator), value.denominator))
    return -literal if value < 0 else literal


def variable(name: str, sort: str, *sizes: Term) -> Variable:
    return Variable(as_word(name), as_word(sort), *sizes)


def step() -> Variable:
    """The `t` of a recurrence."""
    return variable("t", "index")


def subscript(base: Term, keys: Iterable[Any]) -> Term:
    """base[keys]: a term of a sequence or of an input, or entries of an array."""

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
    """The names are not checked here, where time matters: a test checks each one in the source."""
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
