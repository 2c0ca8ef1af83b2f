"""Graded episodes in real apps, played by carrel and by what it is compared with."""
