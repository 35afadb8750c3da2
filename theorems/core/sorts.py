"""What a variable may range over."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from ..classes.declarations import CLASSES
from ..operations.operands import need_integer, need_rank
from .errors import ClaimError
from .extension import ExtensionPoint
from .shapes import Shape, check_entries, constant
from .terms import Kind, Term, Type, Variable, apply, bare, type_of_variable, variable


@dataclass(frozen=True)
class Sort:
    axes: tuple[int, ...]  # which of the sort's sizes each axis has
    latex: str
    conditions: Callable[[Term], list[Term]] = lambda x: []
    kind: Kind = Kind.REAL


def _equal(left: Term, right: object) -> Term:
    return apply("eq", left, right)


_SQUARE = (0, 0)

SORTS = {
    "real": Sort((), r"\in \mathbb{R}"),
    "positive": Sort((), "> 0", lambda x: [x > 0]),
    "nonnegative": Sort((), r"\ge 0", lambda x: [x >= 0]),
    "integer": Sort((), r"\in \mathbb{Z}", kind=Kind.INTEGER),
    "natural": Sort((), r"\in \mathbb{N}_{0}", lambda x: [x >= 0], Kind.INTEGER),
    "size": Sort((), r"\in \mathbb{N}_{+}", lambda x: [x >= 1], Kind.INTEGER),
    "vector": Sort((0,), r"\in \mathbb{R}^{#0}"),
    "unit": Sort((0,), r"\in \mathrm{unit}(#0)", lambda x: [_equal(x @ x, 1)]),
    "simplex": Sort((0,), r"\in \mathrm{simplex}(#0)", lambda x: [x >= 0, _equal(apply("sum", x), 1)]),
    "matrix": Sort((0, 1), r"\in \mathbb{R}^{#0 \times #1}"),
    "symmetric": Sort(_SQUARE, r"\in \mathbb{S}^{#0}", lambda A: [_equal(A, A.T)]),
    "psd": Sort(_SQUARE, r"\in \mathbb{S}_{+}^{#0}", lambda A: [_equal(A, A.T), apply("is_psd", A)]),
    "pd": Sort(_SQUARE, r"\in \mathbb{S}_{++}^{#0}", lambda A: [_equal(A, A.T), apply("is_pd", A)]),
    "diagonal": Sort(_SQUARE, r"\in \mathrm{diagonal}(#0)", lambda A: [_equal(A, apply("diag", apply("diag", A)))]),
    "orthogonal": Sort(_SQUARE, r"\in \mathrm{O}(#0)", lambda Q: [_equal(Q.T @ Q, apply("eye", Q.shape[0]))]),
}

RANDOM = "uniform"


def _need_sizes(sizes: Shape) -> None:
    for size in sizes:
        need_integer(size, "a size")
        if (value := constant(size)) is not None and value < 1:
            raise ClaimError("a size must be at least 1")


def _type_of_class(name: str, operands: Shape) -> Type:
    names = ["d", *CLASSES[name].parameters.split()]
    if len(operands) != len(names):
        raise ClaimError(f"the sort `{name}` takes {', '.join(names)}", f"Write {name}({', '.join(names)}).")
    _need_sizes(operands[:1])
    for parameter in operands[1:]:
        need_rank(parameter, 0)
    return Type(Kind.FUNCTION, operands[:1])


@type_of_variable.provide
def type_of_sort(name: str, sizes: Shape) -> Type:
    if name == "index":
        return Type(Kind.INTEGER)
    if name.startswith("sequence "):
        return Type(Kind.INPUT, type_of_sort(name.removeprefix("sequence "), sizes).shape)
    if name in CLASSES:
        return _type_of_class(name, sizes)
    axes = (0,) if name == RANDOM else SORTS[name].axes
    count = len(set(axes))
    if len(sizes) != count:
        raise ClaimError(
            f"the sort `{name}` takes {('no size', 'one size', 'two sizes')[count]}",
            f"Write {name}{('', '(n)', '(n, d)')[count]}.",
        )
    _need_sizes(sizes)
    if name == RANDOM:
        return Type(Kind.INPUT)
    shape = tuple(sizes[axis] for axis in axes)
    check_entries(shape)
    return Type(SORTS[name].kind, shape)


def type_of_item(x: Variable) -> Type:
    """Of one term of a per-step input."""
    return Type(Kind.INTEGER) if x.sort == RANDOM else type_of_sort(x.item_sort, x.parts)


def per_step(x: Variable) -> Variable:
    """The input that takes a value of the sort of x at each step."""
    if x.type.kind is Kind.INPUT:
        raise ClaimError("a sequence cannot have sequences as its terms", "Write sequence(vector(d)).")
    return variable(x.name, f"sequence {x.sort}", *x.parts)


def plain(x: Variable) -> Variable:
    """The same name and shape, with none of the structure that its sort promises."""
    sort = ("real", "vector", "matrix")[len(x.shape)] if x.type.kind is Kind.REAL else "integer"
    return variable(x.name, sort, *x.shape)


def membership(x: Variable) -> list[Term]:
    """What a value of the right shape must meet to belong to the sort of `x`.

    The conditions are on a plain variable, since evaluation takes the structure of a sort for granted.
    """
    return SORTS[x.sort].conditions(plain(x))


def item_membership(item: Term) -> list[Term]:
    """What a term of an input of numbers or arrays meets."""
    sort = SORTS.get(bare(item.parts[0]).item_sort)
    return sort.conditions(item) if sort else []


@ExtensionPoint
def sort_text(x: Variable) -> str:
    """The sort of a variable, for a message."""
    return x.sort
