"""The mathematics of a claim, which is all that the engine sees."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from ..classes.declarations import CLASSES
from ..operations.operands import need_truths
from ..operations.table import FUNCTIONS, UNENDING
from .connectives import in_place
from .errors import ClaimError, under
from .extension import ExtensionPoint
from .input_limits import MAX_PARTS
from .names import check_name
from .sorts import RANDOM, sort_text
from .terms import DEFINITIONS, Kind, Let, Over, Recurrence, Sequence, Term, Variable, bare, is_apply, is_own_let, walk


@dataclass(frozen=True)
class Statement:
    """For all `declared` that meet `given`, there are `exists` such that `then`."""

    declared: dict[str, Variable]
    given: tuple[Term, ...]
    then: Term
    exists: dict[str, Variable] = field(default_factory=dict)
    sequences: dict[str, Recurrence] = field(default_factory=dict)
    lets: dict[str, str] = field(default_factory=dict)  # header to definition, for printing and for proofs to cite

    @cached_property
    def abstract(self) -> dict[str, Variable]:
        """The functions, the per-step inputs and the random indices."""
        return {name: x for name, x in self.declared.items() if x.type.kind in (Kind.FUNCTION, Kind.INPUT)}

    @cached_property
    def variables(self) -> dict[str, Variable]:
        """The numbers and the arrays."""
        return {name: x for name, x in self.declared.items() if name not in self.abstract}

    @cached_property
    def functions(self) -> dict[str, Variable]:
        """With the sequences of them."""
        return {name: x for name, x in self.abstract.items() if x.item_sort in CLASSES}

    @cached_property
    def random(self) -> dict[str, Variable]:
        return {name: x for name, x in self.abstract.items() if x.sort == RANDOM}

    @property
    def is_concrete(self) -> bool:
        """Whether numbers and arrays make up an instance."""
        return self.abstract.keys() == self.random.keys()

    @cached_property
    def terms(self) -> tuple[Term, ...]:
        """Every subterm of the statement."""
        roots = (*self.declared.values(), *self.exists.values(), *self.given, self.then)
        return tuple(walk(*roots, *self.sequences.values()))

    @cached_property
    def sizes(self) -> dict[str, Variable]:
        """The sizes that sorts name, and that need no declaration."""
        declared = (*self.declared.values(), *self.exists.values())
        found = (x for x in walk(*declared) if isinstance(x, Variable) and x.sort == "size")
        return {x.name: x for x in found if x.name not in self.variables and x.name not in self.exists}

    @cached_property
    def universals(self) -> dict[str, Variable]:
        return self.sizes | self.variables

    @cached_property
    def hypotheses(self) -> tuple[Term, ...]:
        """`given`, with each `and` taken apart."""
        return tuple(part for term in self.given for part in conjuncts(term))

    @cached_property
    def conclusions(self) -> tuple[Term, ...]:
        return tuple(conjuncts(self.then))

    @cached_property
    def hidden_words(self) -> frozenset[str]:
        """The words that a name hides, even one that nothing uses. `π` and `//` still print as such words."""
        called = {header.partition("(")[0] for header in self.lets if "(" in header}
        names = {*self.universals, *self.abstract, *self.exists, *self.sequences, *self.lets, *called}
        return frozenset(names.intersection(["pi", *DEFINITIONS]) | called.intersection(FUNCTIONS))

    def uses(self, *ops: str) -> bool:
        return any(is_apply(term, *ops) for term in self.terms)

    def reach(self, *terms: Term) -> list[Term]:
        """The subterms of `terms`, and of the sequences that they depend on."""
        roots = list(terms)
        while True:
            found = list(walk(*roots))
            names = {node.name for node in found if isinstance(node, Sequence)}
            more = [r for name, r in self.sequences.items() if name in names and r not in roots]
            if not more:
                return found
            roots += more

    def key_of(self, node: Term) -> tuple[str, ...]:
        """The entry of the TOML form that holds a subterm, from which a message gets its line."""
        return next((key for key, terms in _entries(self).items() if node in walk(*terms)), ())

    def depends_on(self, *terms: Term) -> frozenset[str]:
        """The free variables of `terms`, through their sequences too."""
        recurrences = (node for node in self.reach(*terms) if isinstance(node, Recurrence))
        return frozenset().union(*(term.free for term in (*terms, *recurrences)))


def _entries(statement: Statement) -> dict[tuple[str, ...], tuple[Term, ...]]:
    return {
        **{("for", name): x.parts for name, x in statement.declared.items()},
        **{("exists", name): x.parts for name, x in statement.exists.items()},
        **{("sequence", name, "start"): r.start for name, r in statement.sequences.items()},
        **{("sequence", name, "next"): (r.next,) for name, r in statement.sequences.items()},
        ("given",): statement.given,
        ("then",): (statement.then,),
    }


def conjuncts(term: Term) -> list[Term]:
    """The parts that `and` joins, through abbreviations."""
    term = bare(term)
    found = [c for part in term.parts for c in conjuncts(part)] if is_apply(term, "and") else [term]
    if len(found) > MAX_PARTS:
        raise ClaimError(f"a condition may have at most {MAX_PARTS:,} parts", "Write all(c for j in range(a, b)).")
    return found


@ExtensionPoint
def refuse_circles(recurrences: Mapping[str, Recurrence], hypotheses: Iterable[Term]) -> None:
    """May refuse a circular definition early. Any other is an error when a run or a proof meets it."""


@ExtensionPoint
def refuse_long_text(statement: Statement) -> None:
    """May refuse a statement whose text would be too long or too deep to read back."""


@ExtensionPoint
def refuse_ambiguous_names(statement: Statement, named: Mapping[str, Term]) -> None:
    """May refuse a statement whose text would have two readings."""


def assemble(
    given: Iterable[Term],
    then: Term,
    *,
    variables: Iterable[Term] = (),
    exists: Iterable[Term] = (),
    sequences: Iterable[Recurrence] = (),
    lets: Mapping[str, str] | None = None,
) -> Statement:
    """The statement of these parts, once it is checked that its names agree and that each is used in its scope."""
    given, then, variables, exists = [*map(in_place, given)], in_place(then), list(variables), list(exists)
    need_truths(*given, then)
    check_declarations(variables, exists)
    declarations = map(in_place, (*variables, *exists))
    named = _by_name(walk(*declarations, *given, then, *map(in_place, sequences)))
    found = {name: x for name, x in named.items() if isinstance(x, Variable)}
    chosen = {x.name for x in exists}
    undeclared = chosen | _implicit_sizes(found)
    used_lets = {x.header: x.definition for x in named.values() if isinstance(x, Let)}
    statement = Statement(
        declared={name: x for name, x in found.items() if name not in undeclared},
        given=tuple(given),
        then=then,
        exists={name: x for name, x in found.items() if name in chosen},
        sequences={name: x for name, x in named.items() if isinstance(x, Recurrence)},
        lets={**(lets or {}), **used_lets},
    )
    refuse_long_text(statement)
    _check_conjuncts(statement)
    _check_indices(statement)
    _check_step(statement)
    _check_sorts(statement)
    _check_exists(statement)
    _check_expectations(statement)
    _check_draws(statement)
    refuse_ambiguous_names(statement, named)
    refuse_circles(statement.sequences, statement.hypotheses)
    return statement


def check_declarations(variables: list[Term], exists: list[Term]) -> None:
    """All are variables, and those of `exists` are numbers or arrays."""
    for x in (*variables, *exists):
        if not isinstance(x, Variable):
            raise ClaimError(f"`{x}` is not a variable")
    for x in exists:
        if x.type.kind in (Kind.FUNCTION, Kind.INPUT):
            cause = f"`exists` takes numbers and arrays, and `{x}` is {x.type.kind.value}"
            raise ClaimError(cause, key=("exists", x.name))


def _check_conjuncts(statement: Statement) -> None:
    for condition in (*statement.given, statement.then):
        with under("then" if condition is statement.then else "given"):
            conjuncts(condition)  # refuses one that has too many


def _implicit_sizes(variables: Mapping[str, Variable]) -> set[str]:
    """The names of the sizes that a sort uses, which need no declaration."""
    used = {name for x in variables.values() for size in _sizes_in(x) for name in size.free}
    return used - {name for name, x in variables.items() if x.sort != "size"}


def _sizes_in(x: Variable) -> tuple[Term, ...]:
    """A size that is only a parameter of a class has to be declared."""
    return x.parts[:1] if x.item_sort in CLASSES else x.parts


def _meaning(node: Term) -> object:
    return (node.header, node.definition) if isinstance(node, Let) else node


def _by_name(nodes: Iterable[Term]) -> dict[str, Term]:
    named: dict[str, Term] = {}
    for node in nodes:
        is_declared = isinstance(node, Variable) and node.sort != "index"
        if is_declared or is_own_let(node) or isinstance(node, Recurrence):
            other = named.setdefault(check_name(node.name), node)
            if _meaning(other) != _meaning(node):
                both = [sort_text(x) if isinstance(x, Variable) else "a definition" for x in (other, node)]
                raise ClaimError(
                    f"the name `{node.name}` has two meanings: {both[0]} and {both[1]}", "Rename one of them."
                )
    return named


def _check_indices(statement: Statement) -> None:
    known = statement.universals.keys() | statement.abstract.keys() | statement.exists.keys()
    for term in (*statement.given, statement.then, *statement.sequences.values()):
        if loose := sorted(term.free - known):
            raise ClaimError(f"the index `{loose[0].partition('#')[0]}` is used outside its range or sequence")
    for node in statement.terms:
        if isinstance(node, Sequence) and node.name not in statement.sequences:
            raise ClaimError(f"the sequence `{node.name}` is used outside its definition")
        if isinstance(node, Over) and any(isinstance(x, Let) and _captures(x, node) for x in walk(node.body)):
            raise ClaimError(
                f"an abbreviation uses the index `{node.index}` of a range around it",
                "Give the abbreviation that index as an argument.",
                key=statement.key_of(node),
            )


def _check_step(statement: Statement) -> None:
    """Beside a sequence, no sort may use a variable `t`."""
    if not statement.sequences:
        return
    for x in statement.terms:
        if isinstance(x, Variable) and any("t" in size.free for size in x.shape):
            cause = "`t` is the step of a sequence, so it cannot also be a size"
            raise ClaimError(cause, "Rename the size.", key=("exists" if x.name in statement.exists else "for", x.name))
    for x in statement.abstract.values():
        if any("t" in part.free for part in x.parts):
            cause = f"`t` is the step of a sequence, so the sort of `{x}` cannot use it"
            raise ClaimError(cause, "Rename that `t`.", key=("for", x.name))
    inside = walk(*(recurrence.next for recurrence in statement.sequences.values()))
    if any(isinstance(x, Variable) and x.name == "t" and x.sort != "index" for x in inside):
        cause = "`t` is the step of a sequence, so a sequence's shape cannot use it"
        raise ClaimError(cause, "Rename that `t`.", key=("for", "t"))


def _check_sorts(statement: Statement) -> None:
    """A variable is declared once, outside every range. There an index would be read as another name."""
    loose: dict[Term, frozenset[Term]] = {}  # the indices that no range in a term binds
    for x in statement.terms:
        loose[x] = frozenset().union(*(loose[part] for part in x.parts))
        if isinstance(x, Over):
            loose[x] = loose[x.start] | loose[x.stop] | (loose[x.body] - {x.index})
        elif isinstance(x, Variable) and x.sort == "index":
            loose[x] = frozenset([x])
        elif isinstance(x, Variable) and loose[x]:
            raise ClaimError(
                f"the index `{min(map(str, loose[x]))}` is used outside its range or sequence, in the sort of `{x}`",
                "Declare one variable for each value, in a Python loop.",
            )


def _check_exists(statement: Statement) -> None:
    outside = (*statement.given, *statement.declared.values(), *(s for x in statement.exists.values() for s in x.parts))
    if early := sorted(statement.depends_on(*outside) & statement.exists.keys()):
        raise ClaimError(
            f"`{early[0]}` is chosen after the hypotheses, so they cannot use it",
            "Put conditions on an `exists` variable in `then`.",
            key=statement.key_of(statement.exists[early[0]]),
        )


def _outside_expectations(*terms: Term) -> list[Term]:
    found, stack = dict[Term, None](), list(terms)
    while stack:
        if (node := stack.pop()) not in found:
            found[node] = None
            stack += () if is_apply(node, "E") else node.parts
    return list(found)


def _draws_in(statement: Statement, node: Term) -> list[str]:
    """The random indices that a name stands on. A bound index may be named like one."""
    is_name = isinstance(node, Sequence) or (isinstance(node, Variable) and node.sort != "index")
    return sorted(statement.depends_on(node) & statement.random.keys()) if is_name else []


def _check_expectations(statement: Statement) -> None:
    for node in (node for node in walk(*statement.sequences.values()) if is_apply(node, "E")):
        raise ClaimError(
            "`E` inside a sequence has two readings: over the whole run, or over the latest draw",
            "Write the mean over the latest draw as a sum.",
            key=statement.key_of(node),
        )
    for node in (node for node in statement.terms if is_apply(node, "E")):
        if any(is_apply(inner, *UNENDING) for inner in statement.reach(node)):
            cause = "`E` sums over finitely many draws, so it cannot hold a limit or `eventually`"
            raise ClaimError(cause, key=statement.key_of(node))
        if any(_draws_in(statement, part) for part in _outside_expectations(*node.shape)):
            cause = f"the shape of `{node.parts[0]}` is random, so it has no expectation"
            raise ClaimError(cause, key=statement.key_of(node))


def _check_draws(statement: Statement) -> None:
    """Outside the definitions of sequences, what is random stands inside `E`."""
    if not statement.random:
        return
    for key, terms in _entries(statement).items():
        if key[0] == "sequence":
            continue
        for node in _outside_expectations(*terms):
            for name in _draws_in(statement, node):
                raise ClaimError(
                    f"`{node}` is random, so it must stand inside E(...)",
                    f'For a claim about every run, declare {name} = "sequence(natural)", and use {name}[t] % n.',
                    key=key,
                )


def _captures(let: Let, binder: Over) -> bool:
    name = binder.index.name
    passed = any(name in argument.free for argument in let.arguments)
    return name in let.value.free and not passed
