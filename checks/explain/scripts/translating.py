"""Translates terms into Python over mpmath. A vector is a matrix of one column, and an integer is an int.

Only names, digits, quoted strings and this module's templates reach the code, so nothing that a user wrote is run.
"""

from __future__ import annotations

import builtins
import itertools
import keyword
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from lemmata.numerics import randomness
from lemmata.theorems import (
    COMPARISONS,
    OPERATIONS,
    SCALAR_FUNCTIONS,
    TRANSCENDENTAL,
    Apply,
    Kind,
    Let,
    Need,
    Number,
    Over,
    Sequence,
    Statement,
    Term,
    Variable,
    bare,
    constant,
    declared,
    infinity_sign,
    is_apply,
    is_function,
    is_row,
    mask_shape,
    order_of,
    walk,
)

from .borrowing import definitions

_GUARDS = {Need.NONZERO: "nonzero", Need.NONNEGATIVE: "at_least_zero", Need.POSITIVE: "above_zero"}


def _by_mpmath(op: str) -> str:
    """The template of a scalar function. Outside its domain, mpmath would go on with a complex number."""
    argument = "{0}"
    for _, need in OPERATIONS[op].domain:
        argument = f"{_GUARDS[need]}({argument})"
    return f"mp.{SCALAR_FUNCTIONS[op].mpmath}({argument})"


# On single numbers. Brackets are generous, and `ast.unparse` drops those that are not needed.
# A function that the runtime has is called there, and not in mpmath.
_ENTRYWISE = {
    **{"add": "{0} + {1}", "sub": "{0} - {1}", "mul": "{0} * {1}", "hadamard": "{0} * {1}", "neg": "-{0}"},
    **{name: _by_mpmath(name) for name in TRANSCENDENTAL},
    **{name: f"{name}({{all}})" for name in ("abs", "sqrt", "log", "sign", "floor", "mod", "min", "max")},
    **{"div": "{0} / {1}", "pow": "power({all})", "where": "{1} if {0} else {2}", "not": "not {0}"},
}
_WHOLE = {
    **{name: f"{name}({{all}})" for name in ("root", "kron", "pinv", "det", "rank", "mpow", "eigvals", "svals")},
    **{name: f"{name}({{all}})" for name in ("spectral_radius", "cond", "limit", "converges", "ones")},
    **{name: f"{name}({{all}})" for name in ("value", "grad", "argmin")},
    **{"pi": "+mp.pi", "inf": "mp.inf", "sum": "mp.fsum({0})", "prod": "mp.fprod({0})", "zeros": "0 * ones({all})"},
    **{"eye": "mp.eye({0})", "outer": "{0} * {1}.T", "entries": "array(list({0}))", "array": "array([{all}])"},
    **{"inv": "full_rank({0}) ** -1", "trace": "mp.fsum(diagonal({0}))", "expm": "mp.expm({0})"},
    **{"sqrtm": "spectral(sqrt, {0})", "logm": "spectral(log, {0})", "step": "{0}[{1}]"},
    **{"eigmin": "min(eigvals({0}))", "eigmax": "max(eigvals({0}))"},
    **{"is_psd": "gap(min(eigvals({0})), 0) >= 0", "is_pd": "gap(min(eigvals({0})), 0) > 0"},
    **{"loewner": "gap(min(eigvals(symmetric({1}) - symmetric({0}))), 0) >= 0"},
    **{"proj": "prox({all}, 1)", "member": "{1}[0][1].holds({0})"},
}
_RESERVED = {*vars(builtins), *keyword.kwlist, "mp", "cache", "product", "SOLUTIONS", "conclusion", "error"}


class NoScriptError(Exception):
    """A claim uses something that scripts cannot say."""


def _is_entrywise(term: Term) -> bool:
    single = is_apply(term, "min", "max") and len(term.parts) == 1
    return is_apply(term, *_ENTRYWISE, *COMPARISONS, "and", "or") and not single


def _is_linear(term: Apply) -> bool:
    """Whether it is a sum, a difference or a scalar multiple, which mpmath computes on whole matrices."""
    if term.op == "mul":
        return any(not part.shape for part in term.parts)
    if term.op == "div":
        return not term.parts[1].shape
    return term.op in ("add", "sub", "neg")


def _comparison(term: Apply, operands: list[str]) -> str:
    """Integers and infinities are compared directly, and other numbers by the sign of their `gap`."""
    sign = OPERATIONS[term.op].symbol
    if any(map(infinity_sign, term.parts)) or all(part.type.kind is Kind.INTEGER for part in term.parts):
        return f" {sign} ".join(operands)
    gap = f"gap({', '.join(operands)})"
    return f"abs({gap}) > 0" if term.op == "ne" else f"{gap} {sign} 0"


def _is_mpf(term: Term) -> bool:
    """Whether a number is sure not to be a Python int, whose quotient would be a float."""
    term = bare(term)
    if is_apply(term, "add", "sub", "mul", "neg", "abs", "pow"):
        return any(map(_is_mpf, term.parts))
    if term.shape and not _is_entrywise(term):
        return True
    rounded = is_apply(term, "div", "sqrt", "exp", "log", "norm", "matmul", "index", "pi", "eigmax", "eigmin", "value")
    return term.type.kind is Kind.REAL and (rounded or isinstance(term, Variable | Number))


class Translator:
    """`guarded` code checks every divisor and index, for a term that is to be shown to have no value."""

    def __init__(self, statement: Statement, guarded: bool, is_settled: Callable[[Let], bool]) -> None:
        self.statement, self.guarded, self.is_settled = statement, guarded, is_settled
        self.functions: list[str] = []
        self.constants: list[str] = []  # each after those that it uses
        self._taken = _RESERVED | definitions().keys()
        self._names: dict[object, str] = {}
        self._local: Mapping[Term, str] = {}
        self._called: dict[Term, tuple[str, list[str] | None]] = {}
        for name in (*statement.universals, *statement.abstract, *statement.sequences):
            self.name(name)

    def name(self, wish: str, key: object = None) -> str:
        """A Python name, the same for one key."""
        if (key := key or wish) not in self._names:
            stem = "_".join(re.findall(r"\w+", wish)).lstrip("_")
            stem = stem if stem.isidentifier() else "part"
            options = (stem + suffix for suffix in itertools.chain(["", "_"], map("_{}".format, itertools.count(2))))
            self._names[key] = next(name for name in options if name not in self._taken)
            self._taken.add(self._names[key])
        return self._names[key]

    def index(self, name: str) -> str:
        return self.name(name, ("index", name))

    @contextmanager
    def naming(self, local: Mapping[Term, str]) -> Iterator[None]:
        before, self._local = self._local, local
        yield
        self._local = before

    def code(self, term: Term) -> str:
        """A Python expression for the term, in mpmath, that is safe to use as an operand."""
        if term in self._local:
            return self._local[term]
        if isinstance(term, Number):
            return str(term.value) if term.type.kind is Kind.INTEGER else f"mp.mpf('{term}')"
        if isinstance(term, Variable) and term.sort == "index":
            return self.index(term.name)
        if isinstance(term, Variable | Sequence):
            return f"[(1, {self.name(term.name)})]" if is_function(term) else self.name(term.name)
        if isinstance(term, Let):
            return self._let(term)
        assert isinstance(term, Over | Apply)
        return f"({self._over(term) if isinstance(term, Over) else self._applied(term)})"

    def _let(self, use: Let) -> str:
        if use.type.kind in (Kind.WORD, Kind.INFINITE, Kind.SEQUENCE, Kind.INPUT):
            return self.code(use.value)
        # The value has its arguments filled in, so they are taken out again wherever they stand.
        arguments = [a for a in dict.fromkeys(use.arguments) if not isinstance(a, Number) and a in walk(use.value)]
        arguments = [a for a in arguments if constant(a) is None and a.type.kind in (Kind.REAL, Kind.INTEGER)]
        if use not in self._called:
            self._called[use] = self._define(use, arguments)
        name, indices = self._called[use]
        return name if indices is None else f"{name}({', '.join([*map(self.code, arguments), *indices])})"

    def _define(self, use: Let, arguments: list[Term]) -> tuple[str, list[str] | None]:
        """Defines an abbreviation once. Returns its name and the indices that a call passes, or None if constant."""
        parameters = [self.name("u" if i == 0 else f"u{i + 1}", ("parameter", i)) for i in range(len(arguments))]
        with self.naming(dict(zip(arguments, parameters, strict=True))):
            body = self.code(use.value)
        bound = sorted({x.name for x in walk(use) if isinstance(x, Variable) and x.sort == "index"} & use.free)
        indices = [name for name in map(self.index, bound) if name in re.findall(r"\w+", body)]
        labels = [a.name for a in use.arguments if isinstance(a, Let) and not a.definition and constant(a) == 0]
        key = (use.name, body, *parameters, *indices)
        is_new = key not in self._names
        name = self.name("_".join([use.name, *labels]), key)
        is_constant = not (parameters or bound) and self.is_settled(use)
        if is_new and is_constant:
            self.constants.append(f"{name} = {body}")
        elif is_new:
            self.functions.append(f"def {name}({', '.join([*parameters, *indices])}):\n    return {body}")
        return name, None if is_constant else indices

    def _over(self, term: Over) -> str:
        loop = f"for {self.index(term.index.name)} in range({self.code(term.start)}, {self.code(term.stop)})"
        with self.naming({known: name for known, name in self._local.items() if term.index.name not in known.free}):
            items = f"[{self.code(term.body)} {loop}]"
        if is_function(term):
            return f"sum({items}, [])"
        if term.op in ("all", "any"):
            return f"{term.op}({items[1:-1]})"
        if term.op == "array" or not term.shape:
            whole = {"sum": "sum({})", "prod": "int(mp.fprod({}))"} if term.type.kind is Kind.INTEGER else {}
            forms = {"array": "array({})", "sum": "mp.fsum({})", "prod": "mp.fprod({})"} | whole
            return forms.get(term.op, f"extreme({term.op}, {{}})").format(items)
        filled = f"ones({', '.join(map(self.code, term.shape))})"
        if term.op == "sum":
            return f"sum({items}, 0 * {filled})"
        if term.op == "prod":
            return f"each(lambda *a: mp.fprod(a), {filled}, *{items})"
        return f"each(lambda *a: {term.op}(a), *extreme(list, {items}))"

    def _on_numbers(self, term: Apply, operands: list[str], whole: bool = False) -> str:
        """An entrywise operation, from the code for an entry of each operand, or for `whole` arrays if linear."""
        if term.op in ("and", "or"):
            return f" {term.op} ".join(operands)
        if term.op in COMPARISONS:
            return _comparison(term, operands)
        if term.op == "div":
            left, right = operands
            left = left if whole or any(map(_is_mpf, term.parts)) else f"mp.mpf({left})"
            return f"{left} / nonzero({right})" if self.guarded else f"{left} / {right}"
        if term.op == "log" and not self.guarded:
            return f"mp.log({operands[0]})"  # the guard takes a tiny number, such as exp(-800), for 0
        if term.op == "pow" and isinstance(term.parts[1], Number) and term.parts[1].type.kind is Kind.INTEGER:
            return " ** ".join(operands)
        if term.op == "pow" and term.type.kind is Kind.INTEGER:
            return f"int(mp.nint(power({', '.join(operands)})))"
        return _ENTRYWISE[term.op].format(*operands, all=", ".join(operands))

    def _entry(self, term: Term, arrays: dict[str, str], lazy: bool) -> str:
        """One entry of an entrywise term. `arrays` collects those whose entries it reads."""
        lazy = lazy or is_apply(term, "where")
        while isinstance(term, Let) and term not in self._local and (lazy or term.type.kind is Kind.TRUTH):
            term = term.value
        if not (mask_shape(term) if term.type.kind is Kind.TRUTH else term.shape):
            return self.code(term)
        if isinstance(term, Apply) and _is_entrywise(term) and term not in self._local:
            return f"({self._on_numbers(term, [self._entry(part, arrays, lazy) for part in term.parts])})"
        # A name is never shared with an enclosing loop, since the entry of a scalar part has no entries to read.
        return arrays.setdefault(self.code(term), self.name(f"e{len(arrays) + 1}", ("entry", len(arrays))))

    def _entrywise(self, term: Term, quantifier: str = "") -> str:
        arrays: dict[str, str] = {}
        entry = self._entry(term, arrays, False)
        names, listed = ", ".join(arrays.values()), ", ".join(arrays)
        if not quantifier:
            return f"each(lambda {names}: {entry}, {listed})"
        if not arrays:
            return entry
        return f"{quantifier}({entry} for {names} in {f'zip({listed})' if len(arrays) > 1 else listed})"

    def _applied(self, term: Apply) -> str:
        op, parts = term.op, term.parts
        if op in ("value", "prox", "input") and parts[0].type.kind not in (Kind.FUNCTION, Kind.INPUT):
            # What a realised statement keeps of a query in the branch where it has no value.
            return f"need(False, {f'{term!s:.100} is outside its domain'!r})"
        if is_function(term):
            return self._function(term)
        if op in ("all", "any"):
            return self._entrywise(parts[0], op)
        if op in COMPARISONS and mask_shape(term):
            return self._entrywise(term, "any" if op == "ne" else "all")
        if _is_entrywise(term):
            if term.shape and not _is_linear(term):
                return self._entrywise(term)
            return self._on_numbers(term, [*map(self.code, parts)], whole=bool(term.shape))
        if op in _WHOLE:
            operands = [*map(self.code, parts)]
            return _WHOLE[op].format(*operands, all=", ".join(operands))
        return self._special(term)

    def _function(self, term: Apply) -> str:
        if term.op == "input":
            return f"[(1, {self.name(declared(term).name)}[{self.code(term.parts[1])}])]"
        if term.op == "add":
            return " + ".join(map(self.code, term.parts))
        inner, factor = sorted(term.parts, key=is_function, reverse=True)
        weight, table = self.name("weight", ("own", 0)), self.name("table", ("own", 1))
        scaled = f"mp.mpf({weight}) {OPERATIONS[term.op].symbol} {self.code(factor)}"
        return f"[({scaled}, {table}) for {weight}, {table} in {self.code(inner)}]"

    def _special(self, term: Apply) -> str:
        parts, ranks = term.parts, [len(part.shape) for part in term.parts]
        match term.op:
            case "if":
                return self._conditional(term)
            case "min" | "max":
                return f"extreme({term.op}, {self.code(parts[0])})"
            case "transpose":
                return f"{self.code(parts[0])}.T" if ranks[0] == 2 else self.code(parts[0])
            case "matmul":
                form = {(1, 1): "mp.fdot({0}, {1})", (1, 2): "{1}.T * {0}"}.get((ranks[0], ranks[1]), "{0} * {1}")
                return form.format(*map(self.code, parts))
            case "diag":
                return f"{'mp.diag' if ranks[0] == 1 else 'diagonal'}({self.code(parts[0])})"
            case "norm":
                return self._norm(*parts)
            case "index":
                return self._index(*parts)
            case "block" | "row":
                return f"{'stacked' if term.op == 'block' else 'beside'}({', '.join(self._blocks(term))})"
            case "min_norm" | "unique":
                program = (term if term.op == "min_norm" else bare(parts[0])).parts
                defaults = ["2", f"ones({self.code(program[0].shape[1])})"][len(program) - 2 :]
                return f"{term.op}(SOLUTIONS, {', '.join([*map(self.code, program), *defaults])})"
            case "eventually":
                index, first, _, body = parts[0].parts
                return f"eventually(lambda {self.code(index)}: {self.code(body)}, {self.code(first)})"
            case "E":
                return self._expectation(parts[0])
            case "prox":
                return f"prox({', '.join([*map(self.code, parts), '1'][:3])})"
            case "input":
                index = declared(term)
                return f"draw({self.name(index.name)!r}, {self.code(parts[1])}, {self.code(index.parts[0])})"
        raise NoScriptError(term.op)

    def _conditional(self, term: Apply) -> str:
        """A scalar branch is broadcast to the shape of the other."""
        condition, *branches = term.parts
        ones = f"ones({', '.join(map(self.code, term.shape))})"
        a, b = (f"{self.code(x)} * {ones}" if len(x.shape) < len(term.shape) else self.code(x) for x in branches)
        return f"{a} if {self.code(condition)} else {b}"

    def _expectation(self, body: Term) -> str:
        random = randomness(self.statement.sequences)
        if (combination := random.distributed(body)) is not None:
            return self.code(combination)
        options = ", affine=True" if random.state_of(body) and random.is_affine(body) else ""
        return f"expectation(lambda: {self.code(body)}{options})"

    def _blocks(self, term: Apply) -> Iterator[str]:
        for piece in term.parts:
            code = self.code(piece)
            if term.op == "row" and is_row(piece):
                code += ".T"
            yield code if piece.shape or is_apply(piece, "row") else f"array([{code}])"

    def _norm(self, x: Term, p: Term | None = None) -> str:
        order, code = order_of(p), self.code(x)
        if len(x.shape) == 2:
            forms = {"2": "max(svals({}))", "nuc": "mp.fsum(svals({}))"}
            return forms.get(order, f"mp.mnorm({{}}, {'1' if order == '1' else repr(order)})").format(code)
        if order in ("2", "fro") or p is None:
            return f"mp.norm({code})"
        if order != "p":
            return f"mp.norm({code}, {self.code(p)})"
        order = f"need({self.code(p)} > 0, 'its order is not positive', {self.code(p)})"
        size = f"mp.fsum(each(lambda e: abs(e) ** {order}, {code if x.shape else f'array([{code}])'}))"
        return f"{size} ** (mp.mpf(1) / {self.code(p)})"

    def _index(self, base: Term, *keys: Term) -> str:
        code, sizes = self.code(base), [*map(self.code, base.shape)]
        if len(keys) == len(sizes) and not any(is_apply(key, "slice") for key in keys):
            places = zip(map(self.code, keys), sizes, strict=True)
            return f"{code}[{', '.join(f'inside({i}, {size})' if self.guarded else i for i, size in places)}]"
        spans = []
        for key, size in itertools.zip_longest(keys, sizes):
            if key is None or is_apply(key, "slice"):
                given = (
                    [None if is_apply(end, "open") else self.code(end) for end in key.parts] if key is not None else []
                )
                low, high = [*given, None, None][:2]
                spans.append(f"({low or 0}, {high or size})")
            else:
                spans.append(f"({self.code(key)}, {self.code(key)} + 1)")
        part = f"part({code}, {', '.join(spans)})"
        is_row_of_matrix = len(sizes) == 2 and not is_apply(keys[0], "slice")
        return f"{part}.T" if is_row_of_matrix else part
