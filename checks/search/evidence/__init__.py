"""Whether a search that found no witness amounts to support."""
