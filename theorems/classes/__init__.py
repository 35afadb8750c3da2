"""Trusted: the classes and their oracles, the explicit families in them, and claims restated over those families."""
