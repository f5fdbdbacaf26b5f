import pytest
from hooked import Agent


@pytest.fixture
def claude(loops, home):
    """A Claude Code that runs the real hook."""
    return Agent(loops, home)


@pytest.fixture
def codex(loops, home):
    """A Codex that runs the real hook."""
    return Agent(loops, home, "codex")
