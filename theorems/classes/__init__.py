"""Trusted: the function classes, the explicit families in them, and claims restated over those families."""
