"""Splits, folds and bootstrap samples, and the whole fit repeated on each."""
