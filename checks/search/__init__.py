"""Search: loose, fast, and never believed."""
