"""Which coding agents this machine has."""

from collections.abc import Container

from .. import formats
from ..formats.homes import Home
from ..system import disk


def unfollowed_agents(followed: Container[Home]) -> dict[str, str]:
    """The name and the folder of each. It only asks whether that folder exists, and opens nothing in it."""
    return {
        name.replace("-", " ").title(): home.location()
        for name, home in formats.own_folders().items()
        if home not in followed and disk.may_exist(home.location())
    }
