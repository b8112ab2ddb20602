"""Rendered laser scans of fillet welds, with exact truth."""
