"""Pipes from a UAV."""

from weld_bringup.options import Commands


def add(commands: Commands) -> None:
    pass
