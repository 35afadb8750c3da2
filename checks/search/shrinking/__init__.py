"""From the first witness to one that can be checked on paper."""
