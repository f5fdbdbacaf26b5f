"""`runhud hook`: what a coding agent runs when it needs permission."""

import sys
from contextlib import suppress
from typing import NoReturn

import click

from ...core import formats
from ...core.agents.hook import answer_for
from ..output.printing import warn


class _Abstaining(click.Command):
    """An agent takes exit code 2 for a denial, so only a person at a terminal gets it for a mistake in the usage."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            if sys.stdin and sys.stdin.isatty():
                raise
            _abstain(error.format_message())


def _abstain(why: str) -> NoReturn:
    warn(f"the hook leaves this request to the agent's own prompt: {why}")
    raise click.exceptions.Exit(0)


@click.command("hook", cls=_Abstaining, hidden=True)
@click.argument("agent", type=click.Choice(list(formats.own_folders())))
@click.option("--wait", is_flag=True, help="Wait even with no dashboard open, for `runhud approve` or `deny`.")
def command(agent: str, wait: bool) -> int:
    """Read a permission request on stdin, show it as a gate of its conversation, and print your answer.

    In every other case it prints nothing and exits 0, so that the agent's own prompt takes over. The agent runs this
    command, once `runhud connect` has installed it.

    \b
    Example:
      runhud hook claude-code < request.json
    """
    with suppress(SystemExit, KeyboardInterrupt):  # the agent ends its hook with a signal
        try:
            if answer := answer_for(agent, sys.stdin.buffer.read(), wait):
                click.echo(answer)
        except Exception as error:
            _abstain(str(error) or type(error).__name__)
    return 0
