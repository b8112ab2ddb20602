"""Value types, settings, bag reading and model loading that all weld packages share."""
