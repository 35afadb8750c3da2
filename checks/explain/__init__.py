"""What people are shown beside a verdict. No verdict rests on it."""
