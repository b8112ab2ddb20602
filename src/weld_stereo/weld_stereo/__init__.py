"""Stereo rectification, matching and point clouds."""
