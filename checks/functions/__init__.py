"""Search and proofs for claims about every function of a class, or every input."""
