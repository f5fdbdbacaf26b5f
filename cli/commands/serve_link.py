"""The hidden command that another machine's runhud starts on a host."""

import os
from typing import NoReturn

import click

from ...core.session.serving.server import serve
from ...core.session.setup import Setup
from ...core.store.hosts.messages import COMMAND, Hello
from ...core.system.channel import Channel
from ...core.system.process import end_children_for_good
from ..options import make_setup
from ..shutdown import signals_diverted


def _setup_for(hello: Hello) -> Setup:
    paths = list(map(os.path.expanduser, hello.paths))
    return make_setup(None, paths, agents=hello.agents, no_history=not hello.remembers, patient=True)


@click.command(COMMAND, hidden=True)
def command() -> NoReturn:
    """Serve this machine's runs over stdin and stdout. Another runhud starts this for its `--host`.

    \b
    Example:
      runhud serve-link
    """
    if os.isatty(0):
        raise click.UsageError(f"{COMMAND} is for another runhud to start, with no terminal: see --host")
    channel = Channel(os.fdopen(os.dup(0), "rb", buffering=0), os.fdopen(os.dup(1), "wb"))
    os.dup2(2, 1)  # so that nothing else that is printed can be taken for a message
    serve(channel, _setup_for, signals_diverted)
    end_children_for_good()
    os._exit(0)  # Python would wait for a first reading that is still under way
