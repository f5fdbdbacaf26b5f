"""Draws what a coding agent did: its answer, the files that it changed and the commands that failed."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from ...core.domain.run import Run
from ...core.domain.work import SHELL_CHANGES_UNKNOWN, ChangedFile, FailedCommand, Work
from ...core.session.inspection import Inspection
from ...core.text import plural
from ..text.diffs import change_counts
from ..text.lines import BLANK, Canvas, Line, Row, Span, cell, fixed, paragraph, separated, tail, text_lines, width_of
from ..text.prose import prose_lines

_FILES, _FAILURES, _OUTPUT_LINES = 8, 3, 3  # that a pane shows. Its headings open the rest
_LONGEST_COMMAND = 200  # characters in a pane


class Answer(NamedTuple):
    """The subject of an answer's rows."""

    text: str


class Diffs(NamedTuple):
    """The subject of a changed file's row, or of the heading above all of them."""

    files: Sequence[ChangedFile]


class Failures(NamedTuple):
    """The subject of a failed command's row, or of the heading above all of them."""

    commands: Sequence[FailedCommand]


def short_name(file: ChangedFile, folder: str | None) -> str:
    """Its path from the folder in which the agent works, if it is in there. One that was moved has both its paths."""
    inside = f"{folder.rstrip('/')}/" if folder else ""
    return " → ".join(path.removeprefix(inside) for path in (file.moved_from, file.path) if path)


def answer_title(run: Run) -> str:
    """What an agent said in the middle of a turn is no answer, and must not be read as one."""
    has_answered = run.status in ("idle", "completed") and all(turn.status == "completed" for turn in run.phases[-1:])
    return "Answer" if has_answered else "Last message"


@lru_cache(2)  # the panes are filled anew whenever any run changes, and wrapping a long answer takes a while
def answer_rows(answer: str, width: int) -> Sequence[Row]:
    """Each row can be selected, so that the cursor scrolls through a long answer."""
    subject, lines = Answer(answer), prose_lines(answer, width)
    return [fixed(*line, key=("answer", index), subject=subject) for index, line in enumerate(lines)]


def file_rows(files: Sequence[ChangedFile], folder: str | None, canvas: Canvas) -> Iterator[Row]:
    added, removed = sum(file.added for file in files), sum(file.removed for file in files)
    title: Span = f"Changed {plural(len(files), 'file')}" if files else "No file was edited", "bold"
    totals: Line = [("  ", ""), *change_counts(added, removed)] if len(files) > 1 else []
    heading: Line = [title, *totals]
    fits = sum(width_of(text) for text, _ in heading) + 3 + len(SHELL_CHANGES_UNKNOWN) <= canvas.width
    caveat: Line = [(f" · {SHELL_CHANGES_UNKNOWN}", "dim")] if fits else []
    yield fixed(*heading, *caveat, key="files" if files else None, subject=Diffs(files) if files else None)
    shown = files if canvas.printed or len(files) <= _FILES + 1 else files[:_FILES]
    digits = max((len(f"+{max(file.added, file.removed):,}") for file in shown), default=0)
    for file in shown:
        counts: Line = change_counts(file.added, file.removed, digits)
        if not (file.added or file.removed or file.moved_from):  # its transcript only names it
            counts = [("?".rjust(2 * digits + 1), "dim")]
        name = tail(short_name(file, folder), canvas.width - 2 * digits - 5)
        yield fixed(("  ", ""), *counts, (f"  {name}", ""), key=("file", file.path), subject=Diffs([file]))
    if len(shown) < len(files):
        yield fixed((f"  and {len(files) - len(shown):,} more", "dim"), key="more files", subject=Diffs(files))
    if not fits:
        yield from paragraph([("  ", "")], SHELL_CHANGES_UNKNOWN, canvas.width, "dim")


def failure_note(failure: FailedCommand) -> str:
    words = [
        "" if failure.exit_code is None else f"exit {failure.exit_code}",
        f"×{failure.times:,}" if failure.times > 1 else "",
        "passed later" if failure.passed_later else "",
    ]
    return " · ".join(filter(None, words))


def _output_rows(lines: Sequence[str], width: int, whole: bool) -> Iterator[Row]:
    lead: Line = [("    │ ", "faint")]
    for line in lines:
        if whole:
            yield from paragraph(lead, line, width, "dim")
        else:
            yield fixed(*lead, (line, "dim"))


def whole_failure_rows(failures: Sequence[FailedCommand], canvas: Canvas) -> Iterator[Row]:
    for index, failure in enumerate(failures):
        if index:
            yield BLANK
        yield from paragraph([("  $ ", "dim")], failure.command, canvas.width, "code")
        if note := failure_note(failure):
            yield fixed((f"    {note}", "dim" if failure.passed_later else "bad"))
        yield from _output_rows(text_lines(failure.output or "no output"), canvas.width, whole=True)


def _failure_rows(failure: FailedCommand, output_lines: int, width: int) -> Iterator[Row]:
    note, command = failure_note(failure), " ".join(failure.command[:_LONGEST_COMMAND].split())
    mark: Span = ("  ↻ ", "dim") if failure.passed_later else ("  ✗ ", "bad")
    shown: Span = cell(command, max(width - 7 - len(note), width // 2)).rstrip(), "code"
    yield fixed(mark, *separated([shown, (note, "dim")]), key=("failure", failure.command), subject=Failures([failure]))
    if not failure.passed_later:
        lines = [line for line in text_lines(failure.output) if line.strip()]
        yield from _output_rows(lines[-output_lines:], width, whole=False)


def failure_rows(failures: Sequence[FailedCommand], canvas: Canvas) -> Iterator[Row]:
    """Those that never passed come first."""
    ordered = sorted(failures, key=lambda failure: failure.passed_later)
    shown = ordered if canvas.printed else ordered[:_FAILURES]
    yield fixed((f"{plural(len(failures), 'command')} failed", "bold"), key="failures", subject=Failures(ordered))
    for failure in shown:
        yield from _failure_rows(failure, 1 if canvas.short else _OUTPUT_LINES, canvas.width)
    if len(shown) < len(ordered):
        yield fixed(
            (f"  and {len(ordered) - len(shown):,} more", "dim"), key="more failures", subject=Failures(ordered)
        )


def change_rows(work: Work, folder: str | None, canvas: Canvas) -> list[Row]:
    """The changed files and the failed commands."""
    rows = list(file_rows(work.files, folder, canvas))
    if work.failed_commands:
        rows += failure_rows(work.failed_commands, canvas)
    for trouble in work.troubles:
        rows += paragraph([("! ", "warn")], trouble, canvas.width, "warn")
    return rows


def leads_with_work(inspection: Inspection) -> bool:
    """Once an agent has ended its turn, what it did matters most. Until then, what it is doing or asking does."""
    return inspection.work is not None and inspection.run.status in ("idle", "completed")


def answer_pane_rows(inspection: Inspection, canvas: Canvas) -> list[Row]:
    """While an agent works, its last words are only a remark, which its activity shows."""
    work, run = inspection.work, inspection.run
    if not (work and work.answer) or run.status == "running" or run.gates:
        return []
    return list(answer_rows(work.answer, canvas.width))


def changes_pane_rows(inspection: Inspection, canvas: Canvas) -> list[Row]:
    if (work := inspection.work) is None:
        return []
    if not work.is_read:
        return [fixed(("Reading its transcript…", "dim"))]
    has_news = work.files or work.failed_commands or work.troubles
    return change_rows(work, inspection.run.folder, canvas) if has_news or leads_with_work(inspection) else []
