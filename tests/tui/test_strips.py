"""Painted lines are freed once they have left the screen."""

import sys
import weakref

from rich.segment import Segment
from runhud.tui.terminal.strips import free_old_lines_at_once
from textual._styles_cache import StylesCache
from textual.color import Color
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


def test_a_widgets_painted_lines_are_not_kept_for_its_colours():
    free_old_lines_at_once()
    black, blue, painted = Color(0, 0, 0), Color(0, 0, 255), StylesCache()
    inner, outer = painted.get_inner_outer(black, blue)
    assert (inner.background, outer.background) == (blue, black)
    is_kept = weakref.ref(painted)
    del painted
    assert not is_kept()
