"""Claims at a fixed horizon that are linear in inner products and function values, and their proofs."""
