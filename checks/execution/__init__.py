"""Runs many checks: in workers or on a cluster, from the cache, or again from their certificates."""
