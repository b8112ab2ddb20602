"""Data sets, training and scoring."""
