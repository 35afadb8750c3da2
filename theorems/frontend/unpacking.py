"""What terms carry in the Python spelling until a claim takes it out: definitions, assumptions and spellings."""

from __future__ import annotations

from sympy.core.symbol import Str

from ..core.connectives import in_place
from ..core.errors import ClaimError
from ..core.names import refuse_merged
from ..core.statement import Statement, assemble, check_declarations
from ..core.substitution import rewrite
from ..core.terms import Kind, Recurrence, Sequence, Term, Variable, apply, is_apply, variable, walk
from ..operations.operands import need_truths


def spelt(x: Variable, spelling: str, assumed: str = "") -> Variable:
    """The variable, with what the user's program knows it by."""
    return Variable(*x.args, Str(spelling), Str(assumed)) if assumed or spelling != x.name else x


def unpacked(given: list[Term], then: Term, variables: list[Term], exists: list[Term]) -> Statement:
    """The statement of terms from Python. The assumptions on a sympy symbol become conditions."""
    need_truths(*given, then)
    unpack = _Unpacker([*variables, *exists, *given, then])
    given, then = [*map(unpack, given)], unpack(then)
    variables, exists = [*map(unpack, variables)], [*map(unpack, exists)]
    check_declarations(variables, exists)
    chosen = {x.name for x in exists}
    for condition in reversed(unpack.assumptions):
        if condition.free.isdisjoint(chosen):
            given.insert(0, condition)
        else:
            then = condition & then
    return assemble(given, then, variables=variables, exists=exists, sequences=unpack.recurrences)


class _Unpacker:
    """Call it on each of the roots. It then holds the recurrences and the hypotheses that they carried."""

    def __init__(self, roots: list[Term]) -> None:
        nodes = list(walk(*roots))
        variables = [x for x in nodes if isinstance(x, Variable) and x.sort != "index"]
        refuse_merged(x.spelling for x in variables)
        self._sorts = _symbol_sorts(variables, [node for node in nodes if is_apply(node, "assuming")])
        self.recurrences: list[Recurrence] = []
        self.assumptions: list[Term] = []

    def __call__(self, term: Term) -> Term:
        return rewrite(in_place(term), self._rule)

    def _rule(self, node: Term) -> Term:
        if isinstance(node, Variable):
            return variable(node.name, self._sorts[node.name] if node.assumed else node.sort, *node.parts)
        if is_apply(node, "assuming"):
            x, *conditions = node.parts
            known = [apply("open"), *self.assumptions]
            if x.sort == "size":
                known += [x > 0, apply("ne", x, 0)]
            self.assumptions += [condition for condition in conditions if condition not in known]
            return x
        if isinstance(node, Sequence):
            self.recurrences += [part for part in node.parts if isinstance(part, Recurrence)]
            return Sequence(Str(node.name), *node.shape)
        return node


def _symbol_sorts(variables: list[Variable], symbols: list[Term]) -> dict[str, str]:
    """The sort of each sympy symbol. One that some shape uses is an integer everywhere.

    It is a size only if it cannot be less than 1 anyway: in `vector("p", n + 1)`, n may be 0.
    """
    chosen: dict[str, Variable] = {}
    for x in (symbol.parts[0] for symbol in symbols):
        if chosen.setdefault(x.name, x).assumed != x.assumed:
            raise ClaimError(f"two sympy symbols are named `{x}`, with different assumptions", "Use one.")
        if x.type.kind is Kind.INTEGER:
            chosen[x.name] = x
    lengths = [length for x in variables for length in x.shape]
    sizes = {x.name for x in variables if x.sort == "size"}
    sizes |= {length.parts[0].name for length in lengths if is_apply(length, "assuming")}
    for x, *conditions in (node.parts for node in walk(*lengths) if is_apply(node, "assuming")):
        if (x > 0) in conditions:
            sizes.add(x.name)
    return {name: "size" if name in sizes else x.sort for name, x in chosen.items()}
