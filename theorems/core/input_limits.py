"""The stated limits on input. Each lies well above real use."""

MAX_TEXT = 100_000  # characters in one expression of a claim
MAX_DEPTH = 400  # nested operations in one term
MAX_USES = 5_000  # uses of a claim's abbreviations, counting those with equal arguments once
MAX_DIGITS = 4_000  # digits of a literal, and the size of its decimal exponent
MAX_ENTRIES = 4_000_000  # entries of one array
MAX_STEPS = 1_000_000  # steps of a sequence, or length of a range
MAX_RUNS = 4096  # outcomes of the draws under one expectation
MAX_CLAIM_FILE = 5_000_000  # characters in a file of claims
MAX_RESULTS_FILE = 100_000_000  # characters in a results.json
MAX_PARTS = 10_000  # parts that `and` joins in one condition, with its abbreviations written out
MAX_KEY = 50  # parts of a dotted key in TOML
MAX_LEMMAS = 1_000  # lemmas behind one claim, counting each way of reaching one
