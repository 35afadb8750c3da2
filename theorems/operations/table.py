"""The record of every operation of the language. Those of the scalar functions are in `scalar_functions.py`."""

from __future__ import annotations

from typing import Any

from ..core.guarantees import Definiteness, Sign, Symmetry
from ..core.terms import LOOP_TYPES, Kind, Type
from . import array_types, function_types, matrix_types, scalar_functions, scalar_types, sequence_types
from .operands import SCALAR, TRUTH, WORD, Signature
from .record import OPERATIONS, Binding, Need, Operation, declare

__all__ = ["FUNCTIONS", "LOOPS", "OPERATIONS", "REDUCTIONS", "UNENDING"]


def _operator(
    name: str, operands: str, signature: Signature, symbol: str, latex: str, binding: Binding, **fields: Any
) -> Operation:
    entrywise = name != "matmul" and binding >= Binding.SUM
    return _syntax(name, operands, signature, latex, entrywise=entrywise, symbol=symbol, binding=binding, **fields)


def _syntax(name: str, operands: str, signature: Signature, latex: str = "", **fields: Any) -> Operation:
    return Operation(name, operands, signature, latex, callable=False, **fields)


def _matrix(name: str, signature: Signature, latex: str = "", *needs: Need, **fields: Any) -> Operation:
    return Operation(name, "A", signature, latex, tuple((0, need) for need in needs), **fields)


_DIVISOR = ((1, Need.NONZERO),)
_SQUARE_TO_SCALAR = matrix_types.square_to(SCALAR)
_SQUARE_TO_TRUTH = matrix_types.square_to(TRUTH)

declare(
    _operator(
        "add", "a b", scalar_types.addition, "+", "+", Binding.SUM,
        sign=Sign.NONNEGATIVE_IF_ALL, symmetry=Symmetry.OF_UNORDERED_OPERANDS, definiteness=Definiteness.PSD_IF_ALL,
    ),
    _operator("sub", "a b", scalar_types.subtraction, "-", "-", Binding.SUM, symmetry=Symmetry.OF_OPERANDS),
    _operator("mul", "a b", scalar_types.multiplication, "*", r"\,", Binding.PRODUCT, sign=Sign.NONNEGATIVE_IF_ALL),
    _operator(
        "div", "a b", scalar_types.division, "/", "/", Binding.PRODUCT,
        domain=_DIVISOR, sign=Sign.NONNEGATIVE_IF_ALL, symmetry=Symmetry.OF_OPERANDS,
    ),
    _operator(
        "mod", "a b", scalar_types.entrywise("%", integer=None), "%", r"\;\mathrm{mod}\;", Binding.PRODUCT,
        domain=_DIVISOR, sympy="Mod",
    ),
    _operator("matmul", "a b", matrix_types.product, "@", "", Binding.PRODUCT, sign=Sign.NONNEGATIVE_IF_ALL),
    _operator("neg", "a", scalar_types.negation, "-", "-", Binding.SIGN, symmetry=Symmetry.OF_OPERANDS),
    _operator("pow", "a b", scalar_types.power, "**", "^", Binding.POWER),
    _operator("lt", "a b", scalar_types.ordering, "<", "<", Binding.COMPARISON, sympy="Lt"),
    _operator("le", "a b", scalar_types.ordering, "<=", r"\le", Binding.COMPARISON, sympy="Le"),
    _operator("gt", "a b", scalar_types.ordering, ">", ">", Binding.COMPARISON, sympy="Gt"),
    _operator("ge", "a b", scalar_types.ordering, ">=", r"\ge", Binding.COMPARISON, sympy="Ge"),
    _operator("eq", "a b", scalar_types.equality, "==", "=", Binding.COMPARISON, sympy="Eq"),
    _operator("ne", "a b", scalar_types.equality, "!=", r"\neq", Binding.COMPARISON, sympy="Ne"),
    _operator("not", "p", scalar_types.connective, "not ", r"\neg ", Binding.NOT, sympy="Not"),
    _operator("and", "p q ...", scalar_types.connective, "and", r"\;\wedge\;", Binding.AND),
    _operator("or", "p q ...", scalar_types.connective, "or", r"\;\vee\;", Binding.OR),
    _syntax(
        "if", "c a b", scalar_types.conditional,
        sympy="ITE", sign=Sign.NONNEGATIVE_IF_BRANCHES, symmetry=Symmetry.OF_OPERANDS,
    ),
    _syntax(
        "transpose", "A", array_types.transpose, r"{#0}^{\top}",
        sympy="Transpose", sign=Sign.OF_ENTRIES, definiteness=Definiteness.OF_FIRST,
    ),
    _syntax("array", "a ...", array_types.literal, sign=Sign.NONNEGATIVE_IF_ALL),
    _syntax("index", "x i j?", array_types.index, sign=Sign.OF_ENTRIES),
    _syntax("step", "x k ...", sequence_types.step),
    _syntax("slice", "a b", array_types.slice_ends),
    _syntax("row", "...", lambda *pieces: WORD),
    _syntax("assuming", "x p ...", lambda x, *conditions: x.type),
    _syntax("defined", "x", lambda x: TRUTH),  # in proofs only: x has a value
    Operation("magnitude", "x", scalar_types.negation, entrywise=True, callable=False),  # abs, on matrices too
    *(_syntax(word, "", lambda: WORD) for word in ("open", "fro", "nuc")),
    _syntax("pi", "", lambda: SCALAR, r"\pi", sign=Sign.POSITIVE),
    _syntax("inf", "", lambda: Type(Kind.INFINITE), r"\infty"),
    *scalar_functions.RECORDS,
    Operation("min", "a ...", scalar_types.extremum("min"), sympy="Min", sign=Sign.NONNEGATIVE_IF_ALL),
    Operation("max", "a ...", scalar_types.extremum("max"), sympy="Max", sign=Sign.NONNEGATIVE_IF_ANY),
    Operation("where", "condition a b", scalar_types.where, sign=Sign.NONNEGATIVE_IF_BRANCHES),
    Operation("root", "coefficients index", scalar_types.root),
    Operation("sum", "x", scalar_types.reduction, sign=Sign.NONNEGATIVE_IF_ALL),
    Operation("prod", "x", scalar_types.reduction, sign=Sign.NONNEGATIVE_IF_ALL),
    Operation("all", "condition", scalar_types.quantifier),
    Operation("any", "condition", scalar_types.quantifier),
    Operation(
        "zeros", "n d?", array_types.filled, r"\mathbf{0}",
        sign=Sign.NONNEGATIVE, definiteness=Definiteness.PSD_IF_EQUAL,
    ),
    Operation(
        "ones", "n d?", array_types.filled, r"\mathbf{1}",
        sign=Sign.NONNEGATIVE, definiteness=Definiteness.PSD_IF_EQUAL,
    ),
    Operation(
        "eye", "n", array_types.identity, "I_{#0}",
        sign=Sign.NONNEGATIVE, symmetry=Symmetry.SYMMETRIC, definiteness=Definiteness.PSD,
    ),
    Operation("diag", "x", array_types.diag, symmetry=Symmetry.SYMMETRIC, definiteness=Definiteness.OF_DIAGONAL),
    Operation("outer", "x y", array_types.outer, definiteness=Definiteness.PSD_IF_EQUAL),
    Operation("block", "rows ...", array_types.block),
    Operation("kron", "A B", array_types.kron, symmetry=Symmetry.OF_OPERANDS, definiteness=Definiteness.PSD_IF_ALL),
    Operation(
        "hadamard", "A B", array_types.hadamard, entrywise=True,
        sign=Sign.NONNEGATIVE_IF_ALL, symmetry=Symmetry.OF_UNORDERED_OPERANDS, definiteness=Definiteness.PSD_IF_ALL,
    ),
    Operation("entries", "A", array_types.entries),
    Operation("norm", "x p?", matrix_types.norm, sign=Sign.NONNEGATIVE),
    _matrix(
        "inv", matrix_types.matrix_map, "{#0}^{-1}", Need.FULL_RANK,
        method="inv", symmetry=Symmetry.OF_OPERANDS, definiteness=Definiteness.OF_FIRST,
    ),
    _matrix(
        "pinv", matrix_types.pseudo_inverse, "{#0}^{+}",
        method="pinv", symmetry=Symmetry.OF_OPERANDS, definiteness=Definiteness.OF_FIRST,
    ),
    _matrix("det", _SQUARE_TO_SCALAR, method="det", sympy="Determinant", sign=Sign.OF_SPECTRUM),
    _matrix("trace", _SQUARE_TO_SCALAR, sympy="Trace", sign=Sign.OF_SPECTRUM),
    _matrix("rank", matrix_types.matrix_to(Type(Kind.INTEGER)), method="rank"),
    Operation(
        "mpow", "A k", matrix_types.matrix_power, "{#0}^{#1}",
        symmetry=Symmetry.OF_OPERANDS, definiteness=Definiteness.OF_FIRST,
    ),
    _matrix(
        "sqrtm", matrix_types.matrix_map, "{#0}^{1/2}", Need.SYMMETRIC, Need.PSD,
        symmetry=Symmetry.SYMMETRIC, definiteness=Definiteness.OF_ROOT,
    ),
    _matrix(
        "expm", matrix_types.matrix_map,
        method="expm", symmetry=Symmetry.OF_OPERANDS, definiteness=Definiteness.PD_IF_SYMMETRIC,
    ),
    _matrix("logm", matrix_types.matrix_map, "", Need.SYMMETRIC, Need.PD, symmetry=Symmetry.SYMMETRIC),
    _matrix("eigmin", _SQUARE_TO_SCALAR, r"\lambda_{\min}\left(#0\right)", Need.SYMMETRIC, sign=Sign.OF_SPECTRUM),
    _matrix("eigmax", _SQUARE_TO_SCALAR, r"\lambda_{\max}\left(#0\right)", Need.SYMMETRIC, sign=Sign.OF_SPECTRUM),
    _matrix(
        "eigvals", matrix_types.spectrum, r"\lambda\left(#0\right)", Need.SYMMETRIC,
        method="eigvals", sign=Sign.OF_SPECTRUM,
    ),
    _matrix("svals", matrix_types.singular_values, r"\sigma\left(#0\right)", method="svals", sign=Sign.NONNEGATIVE),
    _matrix(
        "spectral_radius", _SQUARE_TO_SCALAR, r"\rho\left(#0\right)", method="spectral_radius", sign=Sign.NONNEGATIVE,
    ),
    _matrix("cond", matrix_types.matrix_to(SCALAR), "", Need.FULL_RANK),
    _matrix("is_psd", _SQUARE_TO_TRUTH, r"#0 \succeq 0", Need.SYMMETRIC),
    _matrix("is_pd", _SQUARE_TO_TRUTH, r"#0 \succ 0", Need.SYMMETRIC),
    Operation("loewner", "A B", _SQUARE_TO_TRUTH, r"#0 \preceq #1", ((0, Need.SYMMETRIC), (1, Need.SYMMETRIC))),
    Operation("limit", "x", sequence_types.limit, r"\lim_{t \to \infty}\, {#0}_{t}"),
    Operation("converges", "x", sequence_types.converges),
    Operation("eventually", "loop", sequence_types.eventually),
    Operation("min_norm", "A b p? w?", matrix_types.min_norm),
    Operation("unique", "program", matrix_types.unique),
    _syntax("value", "f x", function_types.value),
    _syntax("input", "g k ...", function_types.item, sign=Sign.OF_ENTRIES),
    _operator("member", "x C", function_types.inside, "in", r"\in", Binding.COMPARISON),
    Operation("grad", "f x", function_types.gradient),
    Operation("argmin", "f", function_types.minimiser),
    Operation("prox", "f x h?", function_types.proximal),
    Operation("proj", "C x", function_types.projection, r"\Pi_{#0}\left(#1\right)"),
    Operation("E", "x", function_types.expectation, r"\mathbb{E}\left[#0\right]", sign=Sign.NONNEGATIVE_IF_ALL),
)  # fmt: skip

FUNCTIONS = [operation.name for operation in OPERATIONS.values() if operation.callable]
# What no finite part of a run settles.
UNENDING = ("limit", "converges", "eventually")
REDUCTIONS = ("sum", "prod", "min", "max", "all", "any")
LOOPS = (*REDUCTIONS, "array", sequence_types.LATE)

LOOP_TYPES.update(dict.fromkeys(LOOPS, sequence_types.over_range))
