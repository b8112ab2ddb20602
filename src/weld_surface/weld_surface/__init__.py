"""Keyframes, their poses, the unrolled ring and the bead profile."""
