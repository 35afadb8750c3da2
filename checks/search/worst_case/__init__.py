"""The search over functions and inputs: explicit families, and the worst case of a semidefinite program."""
