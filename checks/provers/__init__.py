"""Searches for proofs. Nothing here is trusted: each step goes to the kernel, and the whole proof again as text."""
