"""The part of the kernel that checks proofs for every size, step and value."""
