"""`runhud exec`."""

import os
import re
import shlex
import signal
import threading
from collections.abc import Callable, Iterable, Sequence

import click

from ...core.system.passthrough import Child, signals_held
from ...masking import MASK, mask, secrets_in
from ...report._files import new_id
from ...report._reporter import Reporter
from ...report._values import label, text
from ..enclosing import serving_questions
from ..output.printing import warn

into_option = click.option(
    "--into", "folder", metavar="DIR", help="Write the run here (default: $RUNHUD_RUNS, else ./runs)."
)


@click.command("exec", short_help="Show any command as a run", context_settings={"allow_interspersed_args": False})
@click.option("--title", metavar="TEXT", help="The run's title (default: the command).")
@click.option("--project", metavar="NAME", help="The run's project.")
@click.option("--id", "run_id", metavar="ID", help="The run's id (default: a new one).")
@into_option
@click.argument("argv", nargs=-1, required=True, metavar="-- COMMAND...")
def command(argv: Sequence[str], title: str | None, project: str | None, run_id: str | None, folder: str | None) -> int:
    """Run a command, and show it in the dashboard. Its output is printed as usual, and kept as the run's log.

    Exits as the command does. Inside it, `runhud ask` opens a gate on this run.

    \b
    Example:
      runhud exec --title "Nightly build" -- make release
    """
    if os.name != "posix":
        raise click.UsageError("exec needs Linux or macOS")
    command_line, secrets = mask(shlex.join(argv)), secrets_in(argv)
    title = mask(title or "").strip()
    run_id = label(run_id) or new_id(title or _program_name(argv[0]))
    # A command may repeat a secret in a form that is not recognised, so its log is both masked and private.
    reporter = Reporter(title or text(command_line, 80), run_id, project, folder, has_private_log=bool(secrets))
    reporter.details["command"] = text(command_line)
    with signals_held(), reporter, serving_questions(reporter) as mark:
        try:
            child = Child(argv, mark, _masked(reporter.log_output, secrets))
        except (OSError, ValueError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            why = f"{text(mask(argv[0]))} could not be started: {cause}"
            warn(why)
            reporter.end("failed", why)
            return 127 if isinstance(error, FileNotFoundError | ValueError) else 126
        return _see_through(child, reporter)


def _program_name(program: str) -> str:
    """For the run's id, and so for its files' names, which no argument or NAME=VALUE may reach."""
    return os.path.basename(re.split(r"[\s=:]", program)[0])


def _masked(log: Callable[[bytes], None], secrets: Iterable[str]) -> Callable[[bytes], None]:
    """Masks these secrets in what is logged, apart from a short word, as after --sort-key, which may be anywhere."""
    lines = {line for secret in secrets for line in secret.splitlines()}
    hidden = [os.fsencode(line) for line in lines if not re.fullmatch(r".{0,3}|[a-z]{4,7}", line)]
    hidden.sort(key=len, reverse=True)

    def log_masked(output: bytes) -> None:
        for secret in hidden:
            output = output.replace(secret, MASK.encode())
        log(output)

    return log_masked


def _see_through(child: Child, reporter: Reporter) -> int:
    """Returns the exit code, or minus the signal to die of."""

    def stop_when_told() -> None:
        reporter.stopped.wait()
        child.terminate()

    stopper = threading.Thread(target=stop_when_told, name="runhud-stop", daemon=True)
    stopper.start()
    code = child.wait()
    child.finish_output()
    why = f"exit {code}" if code >= 0 else f"killed by signal {-code} ({signal.strsignal(-code)})"
    if error := child.output_error:
        lost = f"the output cannot be written: {error.strerror}"
        if not (reader_left := isinstance(error, BrokenPipeError)):
            warn(lost)
        if code in (0, -signal.SIGPIPE):  # the command never heard of it, or heard only that our pipe had closed
            code, why = -signal.SIGPIPE if reader_left else 1, lost
    if code:
        reporter.end("cancelled" if child.interrupted else "failed", why)
    else:
        reporter.end("completed")
    if reporter.stopped.is_set():
        stopper.join()
    return code
