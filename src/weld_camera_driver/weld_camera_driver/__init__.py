"""Cameras, their multiplexer and their calibration."""
