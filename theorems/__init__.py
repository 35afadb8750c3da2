"""State: terms, sorts, claims, their two spellings, and the catalogue."""

from . import optimisers, vocabulary
from .catalog import catalog_claims
from .claim import VERDICTS, Claim, Labels, Unsupported
from .convert import as_term
from .errors import ClaimError, did_you_mean
from .files import dumps, load, loads, read_text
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
from .limits import MAX_ENTRIES, MAX_STEPS
from .operations import OPERATIONS, Need
from .sequences import circular, recurrence, reference, sequences_in
from .shapes import RING, constant, same_shape
from .signatures.arithmetic import COMPARISONS, infinity_sign, mask_shape
from .signatures.arrays import is_row
from .signatures.matrices import order_of
from .sorts import membership, plain, sort_text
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
    rewrite,
    step,
    substitute,
    unabbreviated,
    variable,
    walk,
)

__all__ = [
    "COMPARISONS",
    "MAX_ENTRIES",
    "MAX_STEPS",
    "OPERATIONS",
    "RING",
    "VERDICTS",
    "Apply",
    "Claim",
    "ClaimError",
    "ExactValue",
    "Instance",
    "Kind",
    "Labels",
    "Let",
    "Need",
    "Number",
    "Over",
    "Recurrence",
    "Sequence",
    "Statement",
    "Structure",
    "Term",
    "Unsupported",
    "Variable",
    "apply",
    "as_instance",
    "as_term",
    "bare",
    "catalog_claims",
    "circular",
    "conjuncts",
    "constant",
    "did_you_mean",
    "dumps",
    "from_table",
    "infinity_sign",
    "instance_text",
    "integer_operands",
    "is_apply",
    "is_row",
    "load",
    "loads",
    "mask_shape",
    "membership",
    "name_latex",
    "number",
    "optimisers",
    "order_of",
    "parse_value",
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
    "statement_latex",
    "statement_table",
    "step",
    "substitute",
    "term_reader",
    "to_latex",
    "to_table", "unabbreviated", "value_text",
    "variable",
    "vocabulary",
    "walk",
]  # fmt: skip
