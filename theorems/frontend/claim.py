"""A claim: a statement, and what people say about it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, fields
from typing import Any

import tomli_w

from ..core.errors import ClaimError, did_you_mean, refuse_unknown
from ..core.statement import Statement
from ..core.substitution import rewrite
from ..core.terms import Defined, Let, Term, as_term, bare, is_apply, step
from .example_text import checked_values
from .latex_printer import displayed, statement_latex
from .python_values import is_callable
from .table_writer import statement_table
from .unpacking import unpacked
from .value_writer import instance_text

VERDICTS = ("proved", "supported", "violated", "undefined", "vacuous", "unknown")
PROOF_KEYS = ("invariant", "potential", "steps", "lemmas")


@dataclass(frozen=True)
class Labels:
    """Everything about a claim that cannot change its verdict."""

    id: str
    title: str = ""
    source: str = ""
    note: str = ""
    tags: tuple[str, ...] = ()
    expect: str = "holds"
    corrected: str = ""  # the id of the repaired form of a false claim

    def __post_init__(self) -> None:
        tags: Any = (self.tags,) if isinstance(self.tags, str) else self.tags
        object.__setattr__(self, "tags", tuple(tags) if isinstance(tags, Iterable) else (tags,))
        for key in LABEL_KEYS:
            texts = self.tags if key == "tags" else (getattr(self, key),)
            if not all(isinstance(text, str) for text in texts):
                raise ClaimError(f"`{key}` must be text", "Put it in quotes.", key=(key,))
        if not self.id.strip() or not self.id.isprintable():
            raise ClaimError("a claim needs an id of one line", 'Add id = "my-bound".', key=("id",))
        if self.expect not in (choices := ("holds", *VERDICTS)):
            fix = did_you_mean(self.expect, choices, f"Write one of: {', '.join(choices)}.")
            raise ClaimError(f"`{self.expect}` is not a verdict to expect", fix, key=("expect",))

    @property
    def is_step(self) -> bool:
        """A step of a proof can fail while its theorem stands."""
        return "step" in self.tags

    def expects(self, verdict: str) -> bool:
        return verdict in (("proved", "supported") if self.expect == "holds" else (self.expect,))


LABEL_KEYS = tuple(label.name for label in fields(Labels))


def _listed(value: Any) -> list[Any]:
    if value is None:
        return []
    return list(value) if isinstance(value, list | tuple | Iterator) else [value]


class Claim:
    """For all values of its variables that meet `given`, there are `exists` such that `then`.

    `variables` fixes the order in which they print; `example` holds instances to try first, and `strategy`
    is a Hypothesis strategy that draws more. The other keywords are `title`, `source`, `note`, `tags`,
    `expect` and `corrected`.
    """

    def __init__(
        self,
        id: str,
        *,
        then: Any,
        given: Any = (),
        exists: Any = (),
        variables: Any = (),
        example: Any = (),
        strategy: Any = None,
        proof: Mapping[str, Any] | None = None,
        **labels: Any,
    ) -> None:
        refuse_unknown(labels, (*LABEL_KEYS, "given", "exists", "variables", "example", "strategy", "proof"), "keyword")
        if not isinstance(proof or {}, Mapping):
            raise ClaimError("`proof` maps each kind of hint to its text", 'Write proof={"invariant": "..."}.')
        refuse_unknown(proof or {}, PROOF_KEYS, "hint", "proof")
        self.labels = Labels(id, **labels)
        if isinstance(then, Statement) and any(map(_listed, (given, exists, variables))):
            raise ClaimError("a whole statement has its own hypotheses and variables", "Give `then` its conclusion.")
        self.statement = then if isinstance(then, Statement) else _statement(given, then, variables, exists)
        _refuse_row_times_array(self.statement)
        self.examples = tuple(checked_values(self.statement, values) for values in _listed(example))
        self.strategy = strategy if strategy is None else _checked_strategy(strategy, id)
        self.correction: Claim | None = None  # the claim that `corrected` names, if it was found beside this one
        self.origin: tuple[str, ...] = ()  # the arguments of `lemmata check` that find it, where they are known
        self.proof = {key: _hint(self.statement, value) for key, value in (proof or {}).items()}
        self.lemmas = {x.id: x for x in _listed((proof or {}).get("lemmas")) if isinstance(x, Claim)}

    @property
    def id(self) -> str:
        return self.labels.id

    @property
    def expect(self) -> str:
        return self.labels.expect

    def to_toml(self) -> str:
        """TOML text that `loads` reads back to this claim."""
        # The header is forced, since a short table in an array would be written inline.
        return tomli_w.dumps({"claim": to_table(self)}).replace("[claim]", "[[claim]]", 1)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Claim) and to_table(self) == to_table(other)

    def __hash__(self) -> int:
        return hash(self.labels)

    def _repr_latex_(self) -> str:
        return f"$${displayed(statement_latex(self.statement))}$$"

    def __repr__(self) -> str:
        return f"Claim({self.id!r}, given={list(self.statement.given)}, then={self.statement.then})"


def to_table(claim: Claim) -> dict[str, Any]:
    """The TOML form of a claim, as plain data. A key that has its default is left out."""
    table: dict[str, Any] = {}
    for label in fields(Labels):
        value = getattr(claim.labels, label.name)
        if value != label.default:
            table[label.name] = list(value) if isinstance(value, tuple) else value
    table |= statement_table(claim.statement)
    if claim.examples:
        table["example"] = [instance_text(example) for example in claim.examples]
    if claim.proof:
        table["proof"] = claim.proof
    return table


def _refuse_row_times_array(statement: Statement) -> None:
    """It would be entry by entry, and whoever wrote the transpose meant an inner or an outer product."""
    for term in statement.terms:
        between_vectors = is_apply(term, "mul") and all(len(part.shape) == 1 for part in term.parts)
        if between_vectors and any(is_apply(bare(part), "transpose") for part in term.parts):
            fix = "Write x @ y for the inner product, outer(x, y) for the matrix, or x*y entry by entry."
            error = ClaimError("`*` with a transposed vector has two readings", fix, key=statement.key_of(term))
            raise error.at(str(term), 0, len(str(term)))


def _checked_strategy(strategy: Any, id: str) -> Any:
    from hypothesis.errors import HypothesisException
    from hypothesis.strategies import SearchStrategy

    if not isinstance(strategy, SearchStrategy):
        fix = 'Write st.fixed_dictionaries({"a": st.floats()}).'
        raise ClaimError(f"the strategy of `{id}` is not a Hypothesis strategy", fix)
    try:
        strategy.validate()
    except HypothesisException as error:
        raise ClaimError(f"the strategy of `{id}` is not valid: {error}") from error
    return strategy


def _hint(statement: Statement, value: Any) -> str | list[str]:
    def spelt_out(node: Term) -> Term:
        """A name stays only if it means the same in the claim, which lacks an abbreviation that only a hint uses."""
        if isinstance(node, Defined):
            return node.value if node.name in statement.hidden_words else node
        if isinstance(node, Let) and statement.lets.get(node.header) != node.definition:
            return node.value
        return node

    def text(item: Any) -> str:
        item = item(step()) if is_callable(item) else item
        if isinstance(item, Claim):
            return item.id
        return str(rewrite(item, spelt_out) if isinstance(item, Term) else item)

    return [*map(text, value)] if isinstance(value, list | tuple) else text(value)


def _statement(given: Any, then: Any, variables: Any, exists: Any) -> Statement:
    def terms(values: Any) -> list[Term]:
        return [as_term(value) for value in _listed(values)]

    conclusions = terms(then)
    if not conclusions:
        raise ClaimError("a claim needs a conclusion in `then`")
    conclusion = conclusions[0]
    for more in conclusions[1:]:
        conclusion &= more
    return unpacked(terms(given), conclusion, terms(variables), terms(exists))
