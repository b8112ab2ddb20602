"""Value types, settings, bag reading and model loading that all weld packages share."""

__version__ = "0.1.0"
