"""Trusted: rationals, algebraic numbers, closed forms and balls, and linear algebra over them."""
