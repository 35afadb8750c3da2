"""Prints terms and statements as LaTeX."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Mapping

from sympy.printing.latex import greek_letters_set

from ..core.protocols import typeset
from ..core.sorts import RANDOM, SORTS
from ..core.statement import Statement
from ..core.table_reader import Scope
from ..core.terms import (
    DEFINITIONS,
    Apply,
    Defined,
    Kind,
    Let,
    Number,
    Over,
    Term,
    Variable,
    as_word,
    is_apply,
    is_own_let,
    step,
    walk,
)
from ..operations.function_types import is_indicator, members
from ..operations.matrix_types import order_of
from ..operations.record import Binding
from ..operations.table import OPERATIONS
from .printer import binding_of, chains, decimal_text
from .table_writer import statement_table

_BIG = {"sum": r"\sum", "prod": r"\prod", "min": r"\min", "max": r"\max", "all": r"\forall", "any": r"\exists"}
_SUPERSCRIPTS = ("pow", *(name for name, operation in OPERATIONS.items() if operation.latex.startswith("{#0}^")))
_RELATIONS = ("is_psd", "is_pd", "loewner")
_INFIX_WORDS = {"kron": r"\otimes", "hadamard": r"\odot"}
_CAPITALS = ("Gamma", "Delta", "Theta", "Lambda", "Xi", "Pi", "Sigma", "Phi", "Psi", "Omega")


def _greek(letter: str) -> str:
    """pdflatex knows a Greek letter only by its name."""
    found = re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", unicodedata.name(letter, ""))
    if not found:
        return letter
    word = found[2].lower().replace("lamda", "lambda")
    word = word.capitalize() if found[1] == "CAPITAL" else word.replace("epsilon", "varepsilon")
    return f"\\{word} " if word in (*greek_letters_set - {"omicron"}, "varepsilon", *_CAPITALS) else letter


def _letters(word: str) -> str:
    if word == "eps":
        return r"\varepsilon"
    if (word in greek_letters_set and word not in ("omicron", "lamda")) or word in _CAPITALS:
        return "\\" + word
    spelt = "".join(map(_greek, word)).replace("_", r"\_").rstrip()
    return spelt if len(word) == 1 or word.isdigit() else rf"\mathrm{{{spelt}}}"


def name_latex(name: str) -> str:
    split = re.fullmatch(r"([^\W_\d]+)(?:_([^\W_]+)|(\d+))", name)
    return f"{_letters(split[1])}_{{{_letters(split[2] or split[3])}}}" if split else _letters(name)


def _fill(template: str, values: list[str]) -> str:
    return re.sub(r"#(\d)", lambda match: values[int(match[1])], template)


def _bracketed(text: str) -> str:
    return rf"\left({text}\right)"


def _binding(term: Term) -> Binding:
    if isinstance(term, Over) and term.op != "array":
        return Binding.NOT if term.op in ("all", "any") else Binding.SUM
    if is_apply(term, "eventually"):
        return Binding.IF
    if isinstance(term, Number) and "e" in decimal_text(term.value):
        return Binding.PRODUCT
    if is_apply(term, "div") and is_apply(term.parts[0], "neg"):
        return Binding.SUM
    if is_apply(term, "div", *_SUPERSCRIPTS):
        return Binding.POWER
    if is_apply(term, *_RELATIONS):
        return Binding.COMPARISON
    if is_apply(term, "limit", "outer"):
        return Binding.PRODUCT
    if is_apply(term, "neg", "mod", *_INFIX_WORDS):
        return Binding.SUM
    return Binding.ATOM if is_apply(term, "if") else binding_of(term)


def to_latex(term: Term, context: int = Binding.IF) -> str:
    """The formula of a term, in brackets if it binds less tightly than `context`."""
    text = _latex(term)
    return _bracketed(text) if _binding(term) < context else text


def _listed(terms: tuple[Term, ...]) -> str:
    return ", ".join(map(to_latex, terms))


@typeset.provide
def _latex(term: Term) -> str:
    if isinstance(term, Number):
        return _number(term)
    if isinstance(term, Defined) and (template := DEFINITIONS[term.name].latex):
        return _fill(template, [*map(to_latex, term.arguments)])
    if isinstance(term, Let) and term.arguments:
        return name_latex(term.name) + _bracketed(_listed(term.arguments))
    if isinstance(term, Over):
        return _loop(term)
    return _applied(term) if isinstance(term, Apply) else name_latex(term.name)


def _number(term: Number) -> str:
    mantissa, _, exponent = decimal_text(term.value).partition("e")
    if not exponent:
        return mantissa
    power = f"10^{{{exponent}}}"
    return power if mantissa == "1" else rf"{mantissa} \cdot {power}"


def _loop(term: Over) -> str:
    span = rf"{to_latex(term.start)} \le {to_latex(term.index)} < {to_latex(term.stop)}"
    if term.op == "array":
        return f"{_bracketed(to_latex(term.body))}_{{{span}}}"
    inner = Binding.NOT if term.op in ("all", "any") else Binding.PRODUCT
    return rf"{_BIG[term.op]}_{{{span}}}\, {to_latex(term.body, inner)}"


def _grid(rows: list[tuple[Term, ...]]) -> str:
    body = r" \\ ".join(" & ".join(map(to_latex, row)) for row in rows)
    return rf"\begin{{bmatrix}} {body} \end{{bmatrix}}"


def _chain(links: list[Term]) -> str:
    if len(links) == 1:
        return to_latex(links[0], Binding.COMPARISON)
    rest = (f" {OPERATIONS[link.op].latex} {to_latex(link.parts[1])}" for link in links)
    return to_latex(links[0].parts[0]) + "".join(rest)


def _is_entrywise(term: Term) -> bool:
    return is_apply(term, "mul") and all(part.shape for part in term.parts)


def _factor(term: Term, product: Apply) -> str:
    """Juxtaposition stands for three products, so one inside another kind is bracketed."""
    inner_product = is_apply(term, "matmul") and not term.shape
    scaled = product.op == "matmul" and term is product.parts[1] and is_apply(term, "mul")
    trailing_limit = is_apply(term, "limit") and term is product.parts[0]
    if _is_entrywise(term) or inner_product or scaled or trailing_limit:
        return _bracketed(to_latex(term))
    return to_latex(term, Binding.SIGN if _is_entrywise(product) else Binding.PRODUCT)


def _product(term: Apply) -> str:
    left, right = term.parts
    first, second = _factor(left, term), _factor(right, term)
    if _is_entrywise(term):
        return rf"{first} \odot {second}"
    if term.op == "matmul" and len(right.shape) == 1 and _is_row(right):
        second = rf"{{{_bracketed(to_latex(right))}}}^{{\top}}"
    if term.op == "matmul" and len(left.shape) == 1 and not _is_row(left):
        first = rf"{{{to_latex(left, Binding.ATOM)}}}^{{\top}}"
    return rf"{first} \cdot {second}" if second.lstrip("{")[0].isdigit() else rf"{first}\, {second}"


def _is_row(vector: Term) -> bool:
    """Whether a vector prints as a row: x.T does, and so does x @ A."""
    return is_apply(vector, "transpose") or (is_apply(vector, "matmul") and len(vector.parts[0].shape) == 1)


def _call(F: Term, x: Term) -> str:
    return to_latex(F, Binding.ATOM) + _bracketed(to_latex(x))


def _prox(F: Term, x: Term, h: Term | None = None) -> str:
    if h is None:
        subscript = to_latex(F)
    elif any(map(is_indicator, members(F))):
        subscript = _listed((h, F))  # h*F is no term
    else:
        subscript = to_latex(h * F)
    return rf"\mathrm{{prox}}_{{{subscript}}}{_bracketed(to_latex(x))}"


def _norm(x: Term, p: Term | None = None) -> str:
    bars = rf"\left\|{to_latex(x)}\right\|"
    if p is None:
        return bars
    order = {"fro": "F", "nuc": "*"}.get(order_of(p)) or to_latex(p)
    return f"{bars}_{{{order}}}"


def _fraction(above: Term, below: Term) -> str:
    if is_apply(above, "neg"):
        return rf"{{-\frac{{{to_latex(above.parts[0])}}}{{{to_latex(below)}}}}}"
    return rf"\frac{{{to_latex(above)}}}{{{to_latex(below)}}}"


def _subscripted(base: Term, *indices: Term) -> str:
    text = to_latex(base, Binding.ATOM)
    if is_apply(base, "step", "input"):
        text = _bracketed(text)  # it has a subscript already
    return f"{{{text}}}_{{{_listed(indices)}}}"


def _array(items: tuple[Term, ...]) -> str:
    """A matrix if the items are rows, and otherwise a column."""
    if all(is_apply(row, "array", "row") for row in items):
        return _grid([row.parts for row in items])
    return _grid([(item,) for item in items])


def _applied(term: Apply) -> str:
    parts = term.parts
    match term.op:
        case "and":
            return f" {OPERATIONS['and'].latex} ".join(map(_chain, chains(parts)))
        case "mul" | "matmul":
            return _product(term)
        case "div":
            return _fraction(*parts)
        case "if" | "where":
            cases = r"#1 & \text{if } #0 \\ #2 & \text{otherwise}"
            return rf"\begin{{cases}} {_fill(cases, [*map(to_latex, parts)])} \end{{cases}}"
        case "index" | "step" | "input":
            return _subscripted(*parts)
        case "value":
            return _call(*parts)
        case "grad":
            return rf"\nabla {_call(*parts)}"
        case "prox":
            return _prox(*parts)
        case "slice":
            return ":".join("" if is_apply(end, "open") else to_latex(end) for end in parts)
        case "array" | "block":
            return _array(parts)
        case "norm":
            return _norm(*parts)
        case "outer":
            return rf"{to_latex(parts[0], Binding.ATOM)}\, {{{to_latex(parts[1], Binding.ATOM)}}}^{{\top}}"
        case "eventually":
            return rf"\text{{for all large }} {to_latex(parts[0].index)}:\; {to_latex(parts[0].body)}"
        case "assuming":
            return to_latex(parts[0])
    return _by_notation(term)


def _by_notation(term: Apply) -> str:
    """As an infix, a superscript, a prefix or the template in the operation's record, or else as a call by name."""
    operation, parts = OPERATIONS[term.op], term.parts
    if term.op in _INFIX_WORDS:
        return f" {_INFIX_WORDS[term.op]} ".join(to_latex(part, Binding.SIGN) for part in parts)
    if term.op in _SUPERSCRIPTS:
        template = "{#0}^{#1}" if term.op == "pow" else operation.latex
        return _fill(template, [to_latex(parts[0], Binding.ATOM), *map(to_latex, parts[1:])])
    if operation.symbol and len(parts) == 1:
        # The braces make the sign a prefix, with no space after it.
        return f"{{{operation.latex}{to_latex(parts[0], Binding.PRODUCT)}}}"
    if operation.symbol:
        rest = (to_latex(part, operation.binding + 1) for part in parts[1:])
        return f" {operation.latex} ".join([to_latex(parts[0], operation.binding), *rest])
    if operation.latex:
        return _fill(operation.latex, [*map(to_latex, parts)])
    return _letters(term.op) + _bracketed(_listed(parts))


def _declaration(x: Variable) -> str:
    name = name_latex(x.name) if x.type.kind is not Kind.INPUT else f"{{{name_latex(x.name)}}}_{{t}}"
    if x.item_sort not in SORTS:
        sign = r"\sim" if x.sort == RANDOM else r"\in"
        return f"{name} {sign} {_letters(x.item_sort)}{_bracketed(_listed(x.parts))}"
    return f"{name} {_fill(SORTS[x.item_sort].latex, [to_latex(size, Binding.PRODUCT) for size in x.parts])}"


def _definitions(statement: Statement) -> list[Let]:
    """Each abbreviation in use, with arguments that print as its parameters."""
    uses = {node.name: node for node in statement.terms if is_own_let(node)}
    if not any(use.arguments for use in uses.values()):
        return list(uses.values())
    scope = Scope(statement_table(statement))
    found = []
    for name, use in uses.items():
        stand_ins = [
            Let(as_word(p), as_word(""), a) for p, a in zip(scope.parameters.get(name, ()), use.arguments, strict=True)
        ]
        general = scope.resolve(name, tuple(stand_ins), step() if step() in walk(use) else None)
        assert isinstance(general, Let)
        found.append(general)
    return found


def statement_latex(statement: Statement) -> dict[str, list[str]]:
    """The formulas of each part of a statement, in reading order."""
    where = [f"{to_latex(use)} = {to_latex(use.value)}" for use in _definitions(statement)]
    for name, recurrence in statement.sequences.items():
        x = name_latex(name)
        # A start that is called x0 would read x₀ = x₀.
        firsts = ((i, to_latex(term)) for i, term in enumerate(recurrence.start))
        where += [f"{{{x}}}_{{{i}}} = {first}" for i, first in firsts if first != f"{x}_{{{i}}}"]
        where.append(f"{{{x}}}_{{t+1}} = {to_latex(recurrence.next)}")
    then = statement.then
    parts = {
        "For all": [*map(_declaration, statement.declared.values())],
        "where": where,
        "given": [*map(to_latex, statement.given)],
        "there are": [*map(_declaration, statement.exists.values())],
        "then": [*map(_chain, chains(then.parts))] if is_apply(then, "and") else [to_latex(then)],
    }
    return {label: formulas for label, formulas in parts.items() if formulas}


def displayed(parts: Mapping[str, list[str]]) -> str:
    """Labelled formulas as one display, for LaTeX with amsmath, GitHub and Jupyter. Short ones share a line."""
    rows = []
    for label, formulas in parts.items():
        lines: list[str] = []
        for formula in formulas:
            if lines and len(re.sub(r"\\[a-zA-Z]+", "#", lines[-1] + formula)) < 70:
                lines[-1] += rf", \quad {formula}"
            else:
                lines.append(formula)
        rows += [(rf"\text{{{label}}} \quad " if i == 0 else "") + f"& {line}" for i, line in enumerate(lines)]
    return "\\begin{aligned}\n" + " \\\\\n".join(rows) + "\n\\end{aligned}"
