"""Solvers for convex programs, in floats. Their answers prove nothing until they are made exact."""
