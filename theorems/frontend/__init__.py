"""What people type and read: claims and their files, the Python and sympy spellings, guards, hints and LaTeX."""
