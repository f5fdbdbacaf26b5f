"""The command line: runs the named command, and turns any error or signal into an exit code and a one-line message."""

import gc
import os
import signal
import sys
from importlib import import_module
from typing import TYPE_CHECKING, NoReturn

import click

from .. import __version__
from .exit_codes import CRASHED, OUTPUT_LOST
from .output.status_line import status_line
from .output.streams import output_was_lost, protect_streams

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

_GROUPS = {
    "Get started": ("demo", "connect"),
    "Look at runs": ("list", "show", "tail", "spend", "compare", "history", "forget"),
    "Answer and act": ("gates", "approve", "deny", "do", "dismiss"),
    "In your own scripts": ("exec", "ask", "wait", "validate", "record"),
}
_INTERNAL = ("hook", "serve-link")  # other programs run these, so `--help` leaves them out
COMMANDS = (*(name for names in _GROUPS.values() for name in names), *_INTERNAL)
# Their job is to print. The exit code of any other tells what it did, whatever became of its output.
_PRINTING = ("list", "show", "tail", "spend", "history", "gates", "compare", "validate")
_WITHOUT_PROGRESS = ("demo", "exec", "ask", *_INTERNAL)  # the terminal is a screen's, or another program's
_ASKING_FOR_TEXT = ("--help", "-h", "--version")
_TAKING_A_VALUE = (["--config"], ["--host"])  # among the options that may come before a command
_DIE_OF_SIGNALS = ("exec", "ask")  # the other commands exit with 128 plus the signal's number
_DASHBOARD = "[PATH...]"  # stands for the dashboard, which runs when no command is named


def _mistyped_command(word: str) -> str | None:
    """The command that a word is one typo from, unless the word names a path."""
    from .help import is_one_typo

    if os.path.lexists(word) or os.sep in word or word.startswith("."):
        return None
    return next((name for name in (*COMMANDS, "help") if is_one_typo(word.lower(), name)), None)


def _command_named(name: str) -> str:
    """For `runhud help NAME`. Raises UsageError."""
    if name not in COMMANDS:
        meant = _mistyped_command(name)
        advice = f"did you mean `runhud help {meant}`?" if meant else "`runhud help` lists them"
        raise click.UsageError(f"there is no command {name}: {advice}")
    return name


class Runhud(click.Group):
    """The group of commands. It imports only the one that runs, so that runhud starts quickly."""

    is_printing = False  # the job of this invocation is to print

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name == _DASHBOARD:
            return import_module(f"{__package__}.commands.dashboard").command
        if cmd_name in ("approve", "deny"):
            from .commands.decide import approve, deny

            return approve if cmd_name == "approve" else deny
        module = cmd_name.replace("-", "_")
        return import_module(f"{__package__}.commands.{module}").command if cmd_name in COMMANDS else None

    def format_help(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        from .help import overview

        groups = {
            title: [command for name in names if (command := self.get_command(ctx, name))]
            for title, names in _GROUPS.items()
        }
        formatter.write(overview(groups))

    def shell_complete(self, ctx: click.Context, incomplete: str) -> "list[CompletionItem]":
        """A first word that starts no command is one of the dashboard's options, or a path."""
        from click.shell_completion import CompletionItem

        from .commands.dashboard import command

        words = super().shell_complete(ctx, incomplete) + command.shell_complete(click.Context(command), incomplete)
        return list({word.value: word for word in words}.values()) or [CompletionItem(incomplete, type="file")]

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """The first word is the command, wherever options put it. With no command, the words are paths."""
        words = [i for i, arg in enumerate(args) if not arg.startswith("-") and args[i - 1 : i] not in _TAKING_A_VALUE]
        position = words[0] if words and "--" not in args[: words[0]] else None
        word = None if position is None else args[position]
        others = args if position is None else [*args[:position], *args[position + 1 :]]
        if word and word in COMMANDS:
            args = [word, *others]
        elif word == "help" and not ctx.resilient_parsing:
            args = [*(_command_named(name) for name in others[:1] if name != "help" and name[:1] != "-"), "--help"]
        elif word and not ctx.resilient_parsing and (meant := _mistyped_command(word)):
            raise click.UsageError(
                f"there is no command {word}: did you mean `runhud {meant}`? For a folder, write ./{word}"
            )
        elif asked := [arg for arg in args if arg in _ASKING_FOR_TEXT]:
            args = asked
        elif args or not ctx.resilient_parsing:
            args = [_DASHBOARD, *args]
        self.is_printing = word in _PRINTING or (word != "exec" and any(arg in _ASKING_FOR_TEXT for arg in args))
        if word in COMMANDS and word not in _WITHOUT_PROGRESS and not ctx.resilient_parsing:
            status_line.start()
            ctx.call_on_close(status_line.stop)
        return super().parse_args(ctx, args)


@click.group(cls=Runhud, context_settings={"help_option_names": ["--help", "-h"]})
@click.version_option(__version__, message="runhud %(version)s")
def runhud() -> None:
    """Watch AI-agent runs: which one needs you, what it wants, what it has spent, and whether it worked."""


def _where_help_is(error: click.ClickException) -> str:
    """For click's own complaints, which do not say what to type instead."""
    if not isinstance(error, click.BadParameter | click.NoSuchOption | click.BadOptionUsage):
        return ""
    name = error.ctx.info_name if error.ctx else None
    return f" See `runhud {name} --help`." if name in COMMANDS else " See `runhud --help`."


def _fail(message: str, code: int) -> NoReturn:
    from .output.printing import warn

    warn(message)
    sys.exit(code)


def _end_by(number: int) -> NoReturn:
    """A shell leaves its loop on Ctrl+C only if the command that it was waiting for died of the signal."""
    if os.name == "posix" and sys.argv[1:] and sys.argv[1] in _DIE_OF_SIGNALS:
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # our core dump would replace the command's
        if number != signal.SIGKILL:
            signal.signal(number, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [number])
        signal.raise_signal(number)
    sys.exit(128 + number)


def main() -> None:
    # A load makes millions of short-lived objects and almost no cycles.
    gc.set_threshold(50_000, 5, 10)
    protect_streams()
    for name in ("SIGTERM", "SIGHUP"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, lambda caught, _: sys.exit(128 + caught))  # unwinding ends our children too
    try:
        code = runhud.main(prog_name="runhud", standalone_mode=False)
    except click.ClickException as error:
        _fail(error.format_message() + _where_help_is(error), error.exit_code)
    except (click.Abort, KeyboardInterrupt):
        _end_by(signal.SIGINT)
    except SystemExit as leaving:
        if isinstance(leaving.code, int) and leaving.code > 128:  # from the handlers above
            _end_by(leaving.code - 128)
        raise
    except Exception as error:
        if os.environ.get("RUNHUD_DEBUG"):
            raise
        _fail(f"internal error: {type(error).__name__}: {error} (set RUNHUD_DEBUG=1 to see where)", CRASHED)
    if code and code < 0:  # minus the signal that killed the command of an `exec`
        _end_by(-code)
    if not code and runhud.is_printing and output_was_lost():
        code = OUTPUT_LOST
    sys.exit(code or 0)
