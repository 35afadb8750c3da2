"""Floats and mpmath, with derivatives and estimates. No certain verdict rests on them."""
