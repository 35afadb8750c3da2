"""Questions that take many checks: the best constant, and which hypotheses are needed."""
