"""Proofs about function classes for every horizon and every value of the parameters."""
