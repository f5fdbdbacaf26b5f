"""What a coding agent did, in the pager: its answer, its diffs, or the commands that failed."""

from ...view.runs.work import Answer, Diffs, Failures, whole_failure_rows
from ...view.text.diffs import diff_rows
from ...view.text.lines import fixed
from ...view.text.prose import prose_lines
from ..terminal.editor import Original
from ..widgets.kit import WidgetKit
from ..widgets.pager import Pager
from .paged import PagedDialog


class WorkDialog(PagedDialog):
    def __init__(self, kit: WidgetKit, subject: Answer | Diffs | Failures, run_title: str) -> None:
        match subject:
            case Answer(text):
                super().__init__(
                    Pager(kit),
                    f"Answer · {run_title}",
                    lambda canvas: [fixed(*line) for line in prose_lines(text, canvas.width)],
                    Original.of("answer.md", text),
                )
            case Diffs(files):
                diff = "\n".join(file.diff for file in files)
                super().__init__(
                    Pager(kit),
                    "Changes",
                    lambda canvas: list(diff_rows(diff.split("\n"), canvas.width)),
                    Original.of("changes.diff", diff),
                )
            case Failures(commands):
                outputs = "\n\n".join(f"$ {failure.command}\n{failure.output}" for failure in commands)
                super().__init__(
                    Pager(kit),
                    f"Failed commands · {run_title}",
                    lambda canvas: list(whole_failure_rows(commands, canvas)),
                    Original.of("failures.log", outputs),
                )
