"""State: terms, sorts, claims, their two spellings, and the catalogue."""

from . import optimisers, vocabulary
from .catalog import catalog_claims
from .claim import VERDICTS, Claim, Labels
from .classes import CLASSES, FunctionClass
from .convert import as_term
from .errors import ClaimError, did_you_mean
from .examples import Example, as_example, checked_values
from .families import FAMILIES
from .files import dumps, load, loads, read_text
from .functions import (
    QUERIES,
    class_of,
    distributed,
    is_sum,
    minimisers,
    parameters_of,
    spread,
    stated,
    template,
    weighted,
)
from .instances import (
    ExactValue,
    Instance,
    as_instance,
    instance_text,
    parse_value,
    rationals,
    read_value,
    shape_of,
    value_text,
)
from .latex import name_latex, statement_latex, to_latex
from .limits import MAX_ENTRIES, MAX_RUNS, MAX_STEPS
from .operations import OPERATIONS, Need
from .realising import PLACEMENT, TABLE, Choice, Realisation
from .sequences import circular, recurrence, reference, sequences_in
from .shapes import RING, constant, same_shape
from .signatures.arithmetic import COMPARISONS, infinity_sign, mask_shape
from .signatures.arrays import is_row
from .signatures.functions import declared, is_function, is_indicator, members, pieces
from .signatures.matrices import order_of
from .sorts import item_membership, membership, plain, sort_text
from .statement import Statement, conjuncts
from .structure import Structure
from .tables import from_table, read_statement, statement_table, term_reader, to_table
from .terms import (
    Apply,
    Kind,
    Let,
    Number,
    Over,
    Recurrence,
    Sequence,
    Term,
    Variable,
    apply,
    bare,
    integer_operands,
    is_apply,
    number,
    over,
    rewrite,
    step,
    substitute,
    unabbreviated,
    variable,
    walk,
)

__all__ = [
    "CLASSES",
    "COMPARISONS",
    "FAMILIES",
    "MAX_ENTRIES",
    "MAX_RUNS",
    "MAX_STEPS",
    "OPERATIONS",
    "PLACEMENT",
    "QUERIES",
    "RING",
    "TABLE",
    "VERDICTS",
    "Apply",
    "Choice",
    "Claim",
    "ClaimError",
    "ExactValue",
    "Example",
    "FunctionClass",
    "Instance",
    "Kind",
    "Labels",
    "Let",
    "Need",
    "Number",
    "Over",
    "Realisation",
    "Recurrence",
    "Sequence",
    "Statement",
    "Structure",
    "Term",
    "Variable",
    "apply",
    "as_example",
    "as_instance",
    "as_term",
    "bare",
    "catalog_claims",
    "checked_values",
    "circular",
    "class_of",
    "conjuncts",
    "constant",
    "declared",
    "did_you_mean",
    "distributed",
    "dumps",
    "from_table",
    "infinity_sign",
    "instance_text",
    "integer_operands",
    "is_apply",
    "is_function",
    "is_indicator",
    "is_row",
    "is_sum",
    "item_membership",
    "load",
    "loads",
    "mask_shape",
    "members",
    "membership",
    "minimisers",
    "name_latex",
    "number",
    "optimisers",
    "order_of",
    "over",
    "parameters_of",
    "parse_value",
    "pieces",
    "plain",
    "rationals",
    "read_statement",
    "read_text",
    "read_value",
    "recurrence",
    "reference",
    "rewrite",
    "same_shape",
    "sequences_in",
    "shape_of",
    "sort_text",
    "spread",
    "stated",
    "statement_latex",
    "statement_table",
    "step",
    "substitute",
    "template",
    "term_reader",
    "to_latex",
    "to_table",
    "unabbreviated",
    "value_text",
    "variable",
    "vocabulary",
    "walk",
    "weighted",
]
