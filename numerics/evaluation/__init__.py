"""Trusted: the one evaluator, over any arithmetic."""
