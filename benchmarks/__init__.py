"""Measures lemmata's search beside its peers. Run it with `make bench`."""
