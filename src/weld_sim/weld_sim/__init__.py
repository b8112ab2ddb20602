"""Rendered laps with exact truth."""
