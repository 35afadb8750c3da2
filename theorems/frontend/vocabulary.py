"""The Python spelling of the language. Its names are those of the TOML spelling."""

from __future__ import annotations

import builtins
import inspect
from collections.abc import Callable, Iterator, Mapping
from functools import reduce
from typing import Any

import sympy
from sympy.core.symbol import Str

from ..classes.declarations import CLASSES
from ..core.connectives import explicit, quantified
from ..core.errors import ClaimError
from ..core.names import check_name, clean_name
from ..core.recurrences import recurrence, reference
from ..core.sorts import per_step
from ..core.substitution import fresh_index, substitute
from ..core.terms import DEFINITIONS, Let, Sequence, Term, Variable, apply, as_term, step, variable, walk
from ..operations import defined_words  # noqa: F401  (it fills DEFINITIONS)
from ..operations.sequence_types import LATE, LATE_SPELLING
from ..operations.table import FUNCTIONS, OPERATIONS
from .ambiguities import printed_parts, readable_text
from .placeholders import loop, placeholder, refuse_sequences_of
from .python_values import is_callable
from .sympy_input import from_sympy
from .unpacking import spelt

__all__ = [
    "array",
    "diagonal",
    "eq",
    "ifelse",
    "inf",
    "integer",
    "let",
    "matrix",
    "member",
    "natural",
    "ne",
    "nonnegative",
    "orthogonal",
    "pd",
    "pi",
    "positive",
    "psd",
    "real",
    "sequence",
    "sequences",
    "simplex",
    "size",
    "sizes",
    "symmetric",
    "uniform",
    "unit",
    "vector",
]
__all__ += [*FUNCTIONS, *DEFINITIONS, *CLASSES]

Word = Callable[..., Term]

_LONGEST_CHAIN = 32
# Ends the name of the `t` that is passed to `next`, which alone among indices an abbreviation may use.
_STEP_MARK = "#step"


def _name(name: Any) -> str:
    return check_name(clean_name(name) if isinstance(name, str) else name)


def _size(value: Any) -> Term:
    if isinstance(value, sympy.Expr):
        return from_sympy(value, size=True)
    return size(value) if isinstance(value, str) else as_term(value)


def _sort(sort: str) -> Callable[..., Variable]:
    def declare(name: str, *sizes: Any) -> Variable:
        count = 1 if sort in CLASSES else len(sizes)
        return spelt(variable(_name(name), sort, *map(_size, sizes[:count]), *map(as_term, sizes[count:])), name)

    declare.__name__, declare.__doc__ = sort, f"A variable of the sort `{sort}`: its name, then what the sort takes."
    return declare


real, positive, nonnegative, integer, natural, size = map(
    _sort, ("real", "positive", "nonnegative", "integer", "natural", "size")
)
vector, unit, simplex, matrix = map(_sort, ("vector", "unit", "simplex", "matrix"))
symmetric, psd, pd, diagonal, orthogonal = map(_sort, ("symmetric", "psd", "pd", "diagonal", "orthogonal"))
uniform = _sort("uniform")


def __getattr__(name: str) -> Callable[..., Variable]:
    """Each class is a word."""
    if name not in CLASSES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _sort(name)


def sizes(names: str) -> Any:
    """Sizes, each at least 1: `n, d = sizes("n d")`. One name gives one size, as in sympy."""
    found = tuple(size(name) for name in names.replace(",", " ").split())
    return found[0] if len(found) == 1 else found


def _word(op: str) -> Word:
    names = DEFINITIONS[op].parameters if op in DEFINITIONS else OPERATIONS[op].parameters

    def word(*operands: Any, **named: Any) -> Term:
        rest = names[len(operands) :][: len(named)]
        if set(rest) != set(named):
            raise ClaimError(f"`{op}` takes {', '.join(names)}, in that order")
        return apply(op, *operands, *(named[name] for name in rest))

    word.__name__, word.__doc__ = op, f"The term {op}({', '.join(names)})."
    return word


def _parameters(function: Callable[..., Any]) -> list[str]:
    return [name for name, p in inspect.signature(function).parameters.items() if p.default is p.empty]


def _combined(op: str, items: list[Term]) -> Term:
    """Entry by entry, as in a loop. A long list is halved, since terms may nest only so deeply."""
    if op in ("min", "max"):
        return apply(op, *items) if items[1:] else items[0]
    if len(items) > _LONGEST_CHAIN:
        items = [_combined(op, items[: len(items) // 2]), _combined(op, items[len(items) // 2 :])]
    return reduce(Term.__add__ if op == "sum" else Term.__mul__, items)


def _of_generator(op: str, items: list[Term]) -> Term:
    """What the same loop means in TOML: a sum of vectors is a vector."""
    if not items and op in ("sum", "prod"):
        return as_term(0 if op == "sum" else 1)
    if not items:
        raise ClaimError(f"the loop in `{op}` has no items")
    if op in ("all", "any"):
        return quantified(op, items)
    if op == "array":
        return as_term(items)
    return _combined(op, items) if builtins.any(item.shape for item in items) else apply(op, items)


def _of_list(op: str, items: list[Any] | tuple[Any, ...]) -> Term:
    if op in ("all", "any"):
        return quantified(op, [*map(as_term, items)])
    if builtins.any(not isinstance(item, list | tuple) and as_term(item).shape for item in items):
        raise ClaimError(
            f"`{op}` of a list of arrays has two readings",
            f"Write lm.{op}(w for w in [u, v]) to combine them entry by entry, "
            f"or lm.{op}(lm.array([u, v])) for one number.",
        )
    return apply(op, items)


def _of_operands(op: str, first: Any, rest: tuple[Any, ...]) -> Term:
    if rest:
        return apply(op, first, *rest)
    if op == "array":
        return as_term(first)
    if isinstance(first, list | tuple) and first:
        return _of_list(op, first)
    return apply(op, first)


def _ranged(op: str) -> Word:
    def word(first: Any, *rest: Any) -> Term:
        if isinstance(first, Iterator):
            if rest:
                raise ClaimError("a loop must be the only argument of a reduction", "Write lm.max(0, lm.max(...)).")
            return _of_generator(op, [*map(as_term, first)])
        if not is_callable(first):
            return _of_operands(op, first, rest)
        if len(rest) not in (1, 2) or len(_parameters(first)) != 1:
            raise ClaimError(f"`{op}` needs a range", f"Write lm.{op}(lambda j: x[j], 0, n).")
        start, stop = map(as_term, (0, *rest)[-2:])
        return loop(op, _parameters(first)[0], start, stop, first)

    word.__name__ = op
    word.__doc__ = f"`{op}(x)` of an array, or `{op}(lambda j: e, a, b)` for j in range(a, b)."
    return word


pi, inf = apply("pi"), apply("inf")
eq, ne = _word("eq"), _word("ne")
abs, sqrt, exp, log, sin, cos = map(_word, ("abs", "sqrt", "exp", "log", "sin", "cos"))
tanh, sign, floor, where, root = map(_word, ("tanh", "sign", "floor", "where", "root"))
sum, prod, min, max, all, any, array = map(_ranged, ("sum", "prod", "min", "max", "all", "any", "array"))
zeros, ones, eye, diag, outer = map(_word, ("zeros", "ones", "eye", "diag", "outer"))
kron, hadamard, entries, norm = map(_word, ("kron", "hadamard", "entries", "norm"))
inv, pinv, det, trace, rank, mpow = map(_word, ("inv", "pinv", "det", "trace", "rank", "mpow"))
sqrtm, expm, logm, eigmin, eigmax = map(_word, ("sqrtm", "expm", "logm", "eigmin", "eigmax"))
eigvals, svals, spectral_radius, cond = map(_word, ("eigvals", "svals", "spectral_radius", "cond"))
is_psd, is_pd, loewner = map(_word, ("is_psd", "is_pd", "loewner"))
limit, converges, min_norm, unique = map(_word, ("limit", "converges", "min_norm", "unique"))

grad, argmin, prox, proj, member, E = map(_word, ("grad", "argmin", "prox", "proj", "member", "E"))

# A record needs no line above, which only shows the word's type to mypy. A function below replaces its plain word.
globals().update({name: _word(name) for name in (*FUNCTIONS, *DEFINITIONS) if name not in globals()})


def eventually(condition: Callable[[Term], Any]) -> Term:
    """`eventually(lambda k: p)` says that p has a value and is true for all large k."""
    if not is_callable(condition) or len(names := _parameters(condition)) != 1:
        raise ClaimError("`eventually` needs a condition and its step", LATE_SPELLING)
    return apply("eventually", loop(LATE, names[0], as_term(0), inf, condition))


def ifelse(condition: Any, chosen: Any, otherwise: Any) -> Term:
    """The term `chosen if condition else otherwise`."""
    return apply("if", condition, chosen, otherwise)


def block(rows: list[Any]) -> Term:
    """`block([[A, B], [C, D]])` is a matrix, and `block([x, y])` joins vectors."""
    if not isinstance(rows, list | tuple):
        raise ClaimError("`block` takes one list", "Write block([x, y]), or block([[A, B], [C, D]]).")
    return apply("block", *(apply("row", *row) if isinstance(row, list | tuple) else row for row in rows))


def let(name: str, value: Any) -> Any:
    """An abbreviation that prints as `name`. A function gives one with arguments."""
    name = _name(name)
    if not is_callable(value):
        term = explicit(as_term(value))
        return Let(Str(name), Str(readable_text(term)), term)
    parameters = [*map(_name, _parameters(value))]
    if not parameters:
        raise ClaimError(f"the function given for `{name}` takes no argument", "Give the term itself.")

    def use(*values: Any) -> Term:
        arguments = [explicit(as_term(argument)) for argument in values]
        if len(arguments) != len(parameters):
            raise ClaimError(f"`{name}` takes the arguments {', '.join(parameters)}")
        # An argument that prints as its parameter gives the text of the definition.
        stand_ins = [placeholder(Let(Str(p), Str(""), a)) for p, a in zip(parameters, arguments, strict=True)]
        template = as_term(value(*stand_ins))
        definition = readable_text(template)
        for node in _printed(template):
            # The step prints as `t`, without the serial number that its name has until the sequence is built.
            word = "pi" if node is pi else getattr(node, "name", "").partition("#")[0]
            if node not in stand_ins and word in parameters:
                raise ClaimError(f"`{name}` uses `{word}` both as an argument and as something else", "Rename one.")
            _refuse_outer_index(node)
        header = f"{name}({', '.join(parameters)})"
        return Let(Str(header), Str(definition), explicit(as_term(value(*arguments))), *arguments)

    return use


def _refuse_outer_index(node: Term) -> None:
    """The text of a definition is read outside every range, where an index would be a variable of the claim."""
    if isinstance(node, Variable) and "#" in node.name and not node.name.endswith(_STEP_MARK):
        raise ClaimError(
            f"an abbreviation uses the index `{node}` of a range around it",
            "Give the abbreviation that index as an argument.",
        )


def _printed(term: Term) -> list[Term]:
    return [term, *(node for part in printed_parts(term) for node in _printed(part))]


def sequence(name: str | Variable, *, start: Any = None, next: Callable[..., Any] | None = None) -> Term:
    """A sequence with `next(x, t)` as x[t+1]. A list in `start` gives the first few terms.

    `sequence(vector("g", d))` is an input instead: an adversary chooses a term of that sort at each step.
    """
    if isinstance(name, Variable) and start is None and next is None:
        return spelt(per_step(name), name.spelling)
    if start is None or next is None:
        raise ClaimError(
            "a sequence needs a name, `start` and `next`", 'For an input, write lm.sequence(lm.vector("g", d)).'
        )
    return sequences(start={name: start}, next={name: next})[0]


def sequences(*, start: Mapping[str, Any], next: Mapping[str, Callable[..., Any]]) -> tuple[Term, ...]:
    """Sequences that use each other. Each `next` takes all of them, in the order of `start`, then t."""
    if start.keys() != next.keys():
        raise ClaimError("`start` and `next` must name the same sequences")
    if builtins.any(isinstance(terms, tuple) for terms in start.values()):
        raise ClaimError(
            "a tuple in `start` has two readings", "Write [0, 1] for the first two terms, or lm.array([0, 1]) for one."
        )
    firsts = {name: _first_terms(terms) for name, terms in start.items()}
    references = [reference(_name(name), terms[0]) for name, terms in firsts.items()]
    definitions = []
    for x, (name, terms) in zip(references, firsts.items(), strict=True):
        _check_next(name, next[name], list(start))
        definitions.append(recurrence(x.name, terms, _following(name, next[name], references)))
    return tuple(Sequence(*x.args, *definitions) for x in references)


def _first_terms(start: Any) -> list[Term]:
    if isinstance(start, list) and start:
        return [*map(as_term, start)]
    return [as_term(start)]


def _check_next(name: str, function: Any, spellings: list[str]) -> None:
    """It takes the sequences, in order, and the step."""
    fix = f"Write lambda {', '.join(spellings)}, t: ...."
    if not is_callable(function) or len(_parameters(function)) != len(spellings) + 1:
        raise ClaimError(f"`next` of `{name}` must be a function", fix)
    arguments, names = _parameters(function)[:-1], [*map(_name, spellings)]
    if arguments != names and set(arguments) == set(names):
        raise ClaimError(f"`next` of `{name}` names the sequences in another order than `start`", fix)


def _following(name: str, function: Callable[..., Any], references: list[Sequence]) -> Term:
    """Term t + 1, as the user's function builds it."""
    t = placeholder(variable(fresh_index("t").name + _STEP_MARK, "index"))
    try:
        following = as_term(function(*references, t))
    except NameError as error:
        fix = "Define sequences that use each other with lm.sequences."
        raise ClaimError(f"`next` of `{name}` fails: {error}", fix) from error
    for node in walk(following):
        if isinstance(node, Variable) and node.name == "t" and node.sort != "index":
            raise ClaimError("inside `next`, the name `t` is the step", "Rename the variable t.")
    refuse_sequences_of(t, following)
    return substitute(following, {t.name: step()})
