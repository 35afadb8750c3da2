"""Every operation of the language: its operands, type, domain and printing."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, IntEnum

from ..core.shapes import check_entries
from ..core.terms import LOOP_TYPES, OPERATION_TYPES, Kind, Term, Type
from . import array_types, function_types, matrix_types, scalar_types, sequence_types
from .operands import SCALAR, TRUTH, WORD, Signature, wrong_count


class Need(Enum):
    """A condition on one operand. The value says how it fails."""

    NONZERO = "divides by zero"
    NONNEGATIVE = "takes the root of a negative number"
    POSITIVE = "needs a positive number"
    SYMMETRIC = "needs a symmetric matrix"
    PSD = "needs a positive semidefinite matrix"
    PD = "needs a positive definite matrix"
    FULL_RANK = "needs a matrix of full rank"


class Binding(IntEnum):
    """How tightly a printed form holds together, as in Python."""

    IF = 0
    OR = 1
    AND = 2
    NOT = 3
    COMPARISON = 4
    SUM = 5
    PRODUCT = 6
    SIGN = 7
    POWER = 8
    ATOM = 9


@dataclass(frozen=True)
class Operation:
    """`latex` is a template over #0, #1, ...; for an infix operation, the sign between operands."""

    name: str
    operands: str  # as shown in messages; `?` marks an optional one and `...` any number more
    signature: Signature
    latex: str = ""
    domain: tuple[tuple[int, Need], ...] = ()
    entrywise: bool = False
    symbol: str = ""  # the sign of an infix or prefix operation
    binding: Binding = Binding.ATOM
    callable: bool = True  # users write it as name(...)

    @property
    def parameters(self) -> list[str]:
        return self.operands.replace("?", "").split()

    def type_of(self, operands: tuple[Term, ...]) -> Type:
        names = self.operands.split()
        least = sum(not name.endswith(("?", "...")) for name in names)
        if len(operands) < least or (len(operands) > len(names) and "..." not in names):
            raise wrong_count(self.name, self.parameters, len(operands))
        result = self.signature(*operands)
        check_entries(result.shape)
        return result


def _sign(
    name: str,
    operands: str,
    signature: Signature,
    symbol: str,
    latex: str,
    binding: Binding,
    domain: tuple[tuple[int, Need], ...] = (),
) -> Operation:
    entrywise = name != "matmul" and binding >= Binding.SUM
    return Operation(name, operands, signature, latex, domain, entrywise, symbol, binding, callable=False)


def _syntax(name: str, operands: str, signature: Signature, latex: str = "") -> Operation:
    return Operation(name, operands, signature, latex, callable=False)


def _scalar(name: str, latex: str = "", on_matrices: str = "", *needs: Need, integer: bool | None = False) -> Operation:
    signature = scalar_types.entrywise(name, on_matrices, integer=integer)
    return Operation(name, "x", signature, latex, tuple((0, need) for need in needs), entrywise=True)


def _matrix(name: str, signature: Signature, latex: str = "", *needs: Need) -> Operation:
    return Operation(name, "A", signature, latex, tuple((0, need) for need in needs))


_DIVISOR = ((1, Need.NONZERO),)
_SQUARE_TO_SCALAR = matrix_types.square_to(SCALAR)
_SQUARE_TO_TRUTH = matrix_types.square_to(TRUTH)

_ALL = [
    _sign("add", "a b", scalar_types.addition, "+", "+", Binding.SUM),
    _sign("sub", "a b", scalar_types.subtraction, "-", "-", Binding.SUM),
    _sign("mul", "a b", scalar_types.multiplication, "*", r"\,", Binding.PRODUCT),
    _sign("div", "a b", scalar_types.division, "/", "/", Binding.PRODUCT, _DIVISOR),
    _sign("mod", "a b", scalar_types.entrywise("%", integer=None), "%", r"\;\mathrm{mod}\;", Binding.PRODUCT, _DIVISOR),
    _sign("matmul", "a b", matrix_types.product, "@", "", Binding.PRODUCT),
    _sign("neg", "a", scalar_types.negation, "-", "-", Binding.SIGN),
    _sign("pow", "a b", scalar_types.power, "**", "^", Binding.POWER),
    _sign("lt", "a b", scalar_types.ordering, "<", "<", Binding.COMPARISON),
    _sign("le", "a b", scalar_types.ordering, "<=", r"\le", Binding.COMPARISON),
    _sign("gt", "a b", scalar_types.ordering, ">", ">", Binding.COMPARISON),
    _sign("ge", "a b", scalar_types.ordering, ">=", r"\ge", Binding.COMPARISON),
    _sign("eq", "a b", scalar_types.equality, "==", "=", Binding.COMPARISON),
    _sign("ne", "a b", scalar_types.equality, "!=", r"\neq", Binding.COMPARISON),
    _sign("not", "p", scalar_types.connective, "not ", r"\neg ", Binding.NOT),
    _sign("and", "p q ...", scalar_types.connective, "and", r"\;\wedge\;", Binding.AND),
    _sign("or", "p q ...", scalar_types.connective, "or", r"\;\vee\;", Binding.OR),
    _syntax("if", "c a b", scalar_types.conditional),
    _syntax("transpose", "A", array_types.transpose, r"{#0}^{\top}"),
    _syntax("array", "a ...", array_types.literal),
    _syntax("index", "x i j?", array_types.index),
    _syntax("step", "x k ...", sequence_types.step),
    _syntax("slice", "a b", array_types.slice_ends),
    _syntax("row", "...", lambda *pieces: WORD),
    _syntax("assuming", "x p ...", lambda x, *conditions: x.type),
    _syntax("defined", "x", lambda x: TRUTH),  # in proofs only: x has a value
    Operation("magnitude", "x", scalar_types.negation, entrywise=True, callable=False),  # abs, on matrices too
    *(_syntax(word, "", lambda: WORD) for word in ("open", "fro", "nuc")),
    _syntax("pi", "", lambda: SCALAR, r"\pi"),
    _syntax("inf", "", lambda: Type(Kind.INFINITE), r"\infty"),
    _scalar("abs", r"\left|#0\right|", "sqrtm(A.T @ A) for the matrix absolute value", integer=None),
    _scalar("sqrt", r"\sqrt{#0}", "sqrtm(A) for the matrix root", Need.NONNEGATIVE),
    _scalar("exp", "", "expm(A) for the matrix exponential"),
    _scalar("log", "", "logm(A) for the matrix logarithm", Need.POSITIVE),
    _scalar("sin"),
    _scalar("cos"),
    _scalar("tanh"),
    _scalar("sign", integer=True),
    _scalar("floor", r"\left\lfloor #0 \right\rfloor", integer=True),
    Operation("min", "a ...", scalar_types.extremum("min")),
    Operation("max", "a ...", scalar_types.extremum("max")),
    Operation("where", "condition a b", scalar_types.where),
    Operation("root", "coefficients index", scalar_types.root),
    Operation("sum", "x", scalar_types.reduction),
    Operation("prod", "x", scalar_types.reduction),
    Operation("all", "condition", scalar_types.quantifier),
    Operation("any", "condition", scalar_types.quantifier),
    Operation("zeros", "n d?", array_types.filled, r"\mathbf{0}"),
    Operation("ones", "n d?", array_types.filled, r"\mathbf{1}"),
    Operation("eye", "n", array_types.identity, "I_{#0}"),
    Operation("diag", "x", array_types.diag),
    Operation("outer", "x y", array_types.outer),
    Operation("block", "rows ...", array_types.block),
    Operation("kron", "A B", array_types.kron),
    Operation("hadamard", "A B", array_types.hadamard, entrywise=True),
    Operation("entries", "A", array_types.entries),
    Operation("norm", "x p?", matrix_types.norm),
    _matrix("inv", matrix_types.matrix_map, "{#0}^{-1}", Need.FULL_RANK),
    _matrix("pinv", matrix_types.pseudo_inverse, "{#0}^{+}"),
    _matrix("det", _SQUARE_TO_SCALAR),
    _matrix("trace", _SQUARE_TO_SCALAR),
    _matrix("rank", matrix_types.matrix_to(Type(Kind.INTEGER))),
    Operation("mpow", "A k", matrix_types.matrix_power, "{#0}^{#1}"),
    _matrix("sqrtm", matrix_types.matrix_map, "{#0}^{1/2}", Need.SYMMETRIC, Need.PSD),
    _matrix("expm", matrix_types.matrix_map),
    _matrix("logm", matrix_types.matrix_map, "", Need.SYMMETRIC, Need.PD),
    _matrix("eigmin", _SQUARE_TO_SCALAR, r"\lambda_{\min}\left(#0\right)", Need.SYMMETRIC),
    _matrix("eigmax", _SQUARE_TO_SCALAR, r"\lambda_{\max}\left(#0\right)", Need.SYMMETRIC),
    _matrix("eigvals", matrix_types.spectrum, r"\lambda\left(#0\right)", Need.SYMMETRIC),
    _matrix("svals", matrix_types.singular_values, r"\sigma\left(#0\right)"),
    _matrix("spectral_radius", _SQUARE_TO_SCALAR, r"\rho\left(#0\right)"),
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
    _syntax("input", "g k ...", function_types.item),
    _sign("member", "x C", function_types.inside, "in", r"\in", Binding.COMPARISON),
    Operation("grad", "f x", function_types.gradient),
    Operation("argmin", "f", function_types.minimiser),
    Operation("prox", "f x h?", function_types.proximal),
    Operation("proj", "C x", function_types.projection, r"\Pi_{#0}\left(#1\right)"),
    Operation("E", "x", function_types.expectation, r"\mathbb{E}\left[#0\right]"),
]

OPERATIONS = {operation.name: operation for operation in _ALL}
FUNCTIONS = [operation.name for operation in _ALL if operation.callable]
# What no finite part of a run settles.
UNENDING = ("limit", "converges", "eventually")
REDUCTIONS = ("sum", "prod", "min", "max", "all", "any")
LOOPS = (*REDUCTIONS, "array", sequence_types.LATE)

OPERATION_TYPES.update({name: operation.type_of for name, operation in OPERATIONS.items()})
LOOP_TYPES.update(dict.fromkeys(LOOPS, sequence_types.over_range))
