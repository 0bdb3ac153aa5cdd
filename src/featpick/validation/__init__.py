"""Splits, metrics, nested cross-validation and intervals. It knows no model and no search."""
