"""The stated limits on input. Each lies well above real use."""

MAX_TEXT = 100_000  # characters in one expression of a claim
MAX_DEPTH = 400  # nested operations in one term
MAX_USES = 5_000  # uses of a claim's abbreviations, counting those with equal arguments once
MAX_DIGITS = 4_000  # digits of a literal, and the size of its decimal exponent
MAX_ENTRIES = 4_000_000  # entries of one array
MAX_STEPS = 1_000_000  # steps of a sequence, or length of a range
MAX_RUNS = 4096  # outcomes of the draws under one expectation
