"""What the `runhud` program calls. It spares an agent's hook the import of the command line, when nobody can answer."""

import gc
import sys

# A hook runs before each of an agent's permission prompts, so each import here is made only on the path that needs it.


def _is_unheard_hook(arguments: list[str]) -> bool:
    if len(arguments) != 2 or arguments[0] != "hook" or arguments[1].startswith("-"):
        return False
    from .. import replies

    return bool(sys.stdin) and not sys.stdin.isatty() and not replies.open_dashboards(replies.default_folder())


def main() -> None:
    if _is_unheard_hook(sys.argv[1:]):
        sys.stdin.buffer.read()  # or the agent would be left writing to a closed pipe
        return
    from .main import main as run_command

    try:
        run_command()
    finally:
        gc.freeze()  # or Python would search every summary for cycles on its way out
