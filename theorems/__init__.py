"""State: terms, sorts, claims, their two spellings, and the catalogue.

Importing this assembles the layer. The modules that it imports whole fill the tables and provide the extension points
of `core/`.
"""

from . import optimisers
from .catalog import catalog_claims, catalog_parts
from .classes.centres import has_one_centre, nonconvex_minimised
from .classes.declarations import CLASSES, FLOOR, FunctionClass
from .classes.examples import Example, as_example
from .classes.families import FAMILIES
from .classes.oracles import COLUMN_SORTS, Oracle
from .classes.queries import (
    QUERIES,
    class_needs,
    class_of,
    distributed,
    is_sum,
    minimisers,
    parameters_of,
    spread,
    stated,
    stated_at,
    template,
    weighted,
)
from .classes.realisation import PLACEMENT, TABLE, Choice, Realisation
from .core import literals, sorts  # noqa: F401
from .core.errors import ClaimError, did_you_mean
from .core.guarantees import Definiteness, Sign
from .core.input_limits import MAX_ENTRIES, MAX_LEMMAS, MAX_RESULTS_FILE, MAX_RUNS, MAX_STEPS
from .core.instances import ExactValue, Instance, as_instance, parse_value, rationals, read_value, shape_of, value_text
from .core.recurrences import circular, circular_names, recurrence, reference
from .core.shapes import RING, constant, matched_sizes, polynomial, same_shape
from .core.sorts import item_membership, membership, plain
from .core.statement import Statement, assemble, conjuncts
from .core.structure import Structure
from .core.substitution import fresh_index, over, rewrite, substitute, unabbreviated
from .core.table_reader import read_statement, term_reader
from .core.terms import (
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
    as_term,
    as_word,
    bare,
    integer_operands,
    is_apply,
    number,
    step,
    variable,
    walk,
)
from .frontend import (  # noqa: F401
    ambiguities,
    circles,
    error_hints,
    guards,
    misreadings,
    placeholders,
    python_values,
    reading_errors,
    replacing,
    sympy_input,
    vocabulary,
)
from .frontend.claim import VERDICTS, Claim, Labels, to_table
from .frontend.claim_files import dumps, linked, load, loads, read_text
from .frontend.example_text import checked_values, example_text
from .frontend.latex_printer import displayed, name_latex, statement_latex, to_latex
from .frontend.listing import statement_text
from .frontend.printer import chains, sort_text
from .frontend.table_writer import statement_table
from .frontend.toml_form import from_table, restated
from .frontend.value_writer import instance_text
from .operations import defined_words  # noqa: F401
from .operations.array_types import as_column, is_row
from .operations.formulas import Numbers, formula_at, formula_term
from .operations.function_types import declared, is_function, is_indicator, members, pieces
from .operations.matrix_types import order_of
from .operations.record import Need, ScalarFunction
from .operations.scalar_functions import SCALAR_FUNCTIONS, TRANSCENDENTAL
from .operations.scalar_types import COMPARISONS, infinity_sign, mask_shape
from .operations.table import OPERATIONS, UNENDING

__all__ = [
    "CLASSES",
    "COLUMN_SORTS",
    "COMPARISONS",
    "FAMILIES",
    "FLOOR",
    "MAX_ENTRIES",
    "MAX_LEMMAS",
    "MAX_RESULTS_FILE",
    "MAX_RUNS",
    "MAX_STEPS",
    "OPERATIONS",
    "PLACEMENT",
    "QUERIES",
    "RING",
    "SCALAR_FUNCTIONS",
    "TABLE",
    "TRANSCENDENTAL",
    "UNENDING",
    "VERDICTS",
    "Apply",
    "Choice",
    "Claim",
    "ClaimError",
    "Definiteness",
    "ExactValue",
    "Example",
    "FunctionClass",
    "Instance",
    "Kind",
    "Labels",
    "Let",
    "Need",
    "Number",
    "Numbers",
    "Oracle",
    "Over",
    "Realisation",
    "Recurrence",
    "ScalarFunction",
    "Sequence",
    "Sign",
    "Statement",
    "Structure",
    "Term",
    "Variable",
    "apply",
    "as_column",
    "as_example",
    "as_instance",
    "as_term",
    "as_word",
    "assemble",
    "bare",
    "catalog_claims",
    "catalog_parts",
    "chains",
    "checked_values",
    "circular",
    "circular_names",
    "class_needs",
    "class_of",
    "conjuncts",
    "constant",
    "declared",
    "did_you_mean",
    "displayed",
    "distributed",
    "dumps",
    "example_text",
    "formula_at",
    "formula_term",
    "fresh_index",
    "from_table",
    "has_one_centre",
    "infinity_sign",
    "instance_text",
    "integer_operands",
    "is_apply",
    "is_function",
    "is_indicator",
    "is_row",
    "is_sum",
    "item_membership",
    "linked",
    "load",
    "loads",
    "mask_shape",
    "matched_sizes",
    "members",
    "membership",
    "minimisers",
    "name_latex",
    "nonconvex_minimised",
    "number",
    "optimisers",
    "order_of",
    "over",
    "parameters_of",
    "parse_value",
    "pieces",
    "plain",
    "polynomial",
    "rationals",
    "read_statement",
    "read_text",
    "read_value",
    "recurrence",
    "reference",
    "restated",
    "rewrite",
    "same_shape",
    "shape_of",
    "sort_text",
    "spread",
    "stated",
    "stated_at",
    "statement_latex",
    "statement_table",
    "statement_text",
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
