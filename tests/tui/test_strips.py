"""Painted lines are freed without the garbage collector."""

import sys

from rich.segment import Segment
from runhud.tui.terminal.strips import free_old_lines_at_once
from textual.strip import Strip


def test_a_line_that_is_painted_whole_does_not_refer_to_itself():
    free_old_lines_at_once()
    line = Strip([Segment("runhud")])
    references = sys.getrefcount(line)
    assert [[part.text for part in line.divide(cuts)] for cuts in ([6], [6, 9], [3, 6])] == [
        ["runhud"],
        ["runhud"],
        ["run", "hud"],
    ]
    assert sys.getrefcount(line) == references
