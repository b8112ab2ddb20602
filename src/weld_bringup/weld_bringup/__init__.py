"""The weld command."""
