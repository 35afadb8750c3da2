"""Trusted: terms, sorts and statements, and the text that a stored claim or proof is read from."""
