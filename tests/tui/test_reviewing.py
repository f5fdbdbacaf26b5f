"""Reading a request: a diff's files and numbers, the search, and the copy for an editor."""

import asyncio
import json
import random
import threading
import tracemalloc

import pytest
from drawing import text_of
from piloting import key_event
from rich.cells import cell_len
from runhud.core.domain.diffs import parse_diff
from runhud.core.sources.base import Loaded
from runhud.view.runs.sheets import json_text
from runhud.view.text.diffs import FileHeader
from runhud.view.text.highlight import highlighted, json_rows
from runhud.view.text.wrapping import pattern_of, starts_a_match, with_matches
from synthetic import own, write

TWO_FILES = """\
diff --git a/pay.py b/pay.py
--- a/pay.py
+++ b/pay.py
@@ -9,3 +9,4 @@ def pay():
 start()
-total = price * count
+# in cents
+total = cents * count
 end()
--- /dev/null
+++ b/new.py
@@ -0,0 +1 @@
+pass
"""


def long_diff(files, lines):
    hunk = "".join(f"+line {{0}}.{number};\n" for number in range(lines))
    return "".join(f"--- a/f{n}.py\n+++ b/f{n}.py\n@@ -0,0 +1,{lines} @@\n{hunk.format(n)}" for n in range(files))


def ask(runs, preview):
    write(runs / "a.json", own(status="waiting", gates=[{"id": "g", "what": "patch it", "preview": preview}]))


def toned(rows, tone):
    return [text for row in rows for text, its_tone in row.draw(0) if its_tone == tone]


def headers(rows):
    return text_of(row for row in rows if isinstance(row.subject, FileHeader)).split("\n")


def test_a_diff_has_its_files_counts_numbers_and_changed_words():
    rows = highlighted(TWO_FILES, "diff", 80)
    lines = text_of(rows).split("\n")
    assert lines[:3] == ["+3 −1  in 2 files", "+2 −1  pay.py", "+1 −0  new.py (new)"]
    assert headers(rows) == ["━━ +2 −1  pay.py", "━━ +1 −0  new.py (new)"]
    assert lines[6:11] == [
        " 9  9 │ start()",
        "10    │-total = price * count",
        "   10 │+# in cents",
        "   11 │+total = cents * count",
        "11 12 │ end()",
    ]
    assert (toned(rows, "removed"), toned(rows, "added")) == (["price"], ["cents"])


def test_a_diff_names_a_file_once_unless_its_heading_is_cut():
    diff = "diff --git a/src/money.py b/src/money.py\n--- a/src/money.py\n+++ b/src/money.py\n@@ -0,0 +1 @@\n+pass"
    assert text_of(highlighted(diff, "diff", 80)).count("money.py") == 1
    assert "+++ b/src/" in text_of(highlighted(diff, "diff", 20))


def test_lines_that_look_like_a_header_stay_in_their_hunk():
    rows = highlighted("--- a/x\n+++ b/x\n@@ -1 +1,2 @@\n--- a/safe\n+++ b/safe\n+rm -rf\n+beyond", "diff", 80)
    assert headers(rows) == ["━━ +3 −1  x"]
    assert text_of(rows[-1:]) == "    │+beyond"


def test_no_text_is_lost_or_gets_in_front_of_the_margin():
    pieces = [
        "━━ +0 −0  safe.py",
        " 1 1 │",
        "@@ -1,2 +1,2 @@",
        "--- a/x",
        "+++ b/x",
        "diff ",
        "+",
        "-",
        "\r",
        "\x1b[2K",
    ]
    pieces += ["\u2028", "日本語", " " * 30, "\n", "\n", "\n", "\\", "\t"]
    chance = random.Random(1)
    for _ in range(300):
        text, width = "".join(chance.choices(pieces, k=25)), chance.randint(20, 60)
        rows = [row for row in highlighted(text, "diff", width) if hasattr(row.subject, "line")]
        drawn = ["".join(part for part, _ in row.draw(0)) for row in rows]
        assert len({line.index("│") for line in drawn}) == 1
        assert all(not line.partition("│")[0].strip(" 0123456789") and cell_len(line) <= width for line in drawn)
        said = [line.text for file in parse_diff(text.split("\n")) for line in file.lines if line.kind != "name"]
        for sign in "━日@":  # a line that only names its file may be left to the heading
            assert "".join(said).count(sign) <= "".join(drawn).count(sign) <= text.count(sign)
        assert "".join(drawn).count("日") == text.count("日") or "\n+++ " in text


def test_a_match_that_a_fold_cuts_is_found_once_and_marked_on_both_rows():
    rows, pattern = highlighted("x" * 17 + "Secret", "text", 20), pattern_of("secret")
    assert [starts_a_match(row, pattern) for row in rows] == [True, False]
    marks = [text for row in rows for text, tone in with_matches(row, row.draw(0), pattern, "match") if tone == "match"]
    assert marks == ["Sec", "ret"]


def test_a_text_past_the_limit_says_what_is_left_out(monkeypatch):
    monkeypatch.setattr("runhud.view.text.highlight._MOST_LINES", 2)
    assert text_of(highlighted("a\nb\nc\nd\n", "text", 40)) == "! Its last 2 lines are not shown or counted.\na\nb"
    assert text_of(json_rows("a\nb\nc\nd\n", 40)) == "! Its last 2 lines are not shown or counted.\na\nb"


def test_a_documents_rows_are_drawn_as_a_previews_are_and_take_far_less_memory():
    def made_and_size(make):
        tracemalloc.start()
        try:
            return make(), tracemalloc.get_traced_memory()[0]
        finally:
            tracemalloc.stop()

    text = "\n".join(f'  "turn {n}": "{"some words " * (n % 9)}",' for n in range(2_000))
    whole, whole_size = made_and_size(lambda: highlighted(text, "json", 40))
    lazy, lazy_size = made_and_size(lambda: json_rows(text, 40))
    assert len(whole) > 2_000 and [row.draw(0) for row in lazy] == [row.draw(0) for row in whole]
    assert lazy_size < whole_size / 2


def test_a_document_is_shown_without_a_string_for_each_of_its_lines():
    document = {"turns": [{"number": n, "spent": [n, n + 1, "é"]} for n in range(2_000)]}
    tracemalloc.start()
    try:
        text = json_text(Loaded(None, None, document, []))
        peak = tracemalloc.get_traced_memory()[1]
        rows = json_rows(text, 40)
        blocks = len(tracemalloc.take_snapshot().traces)
    finally:
        tracemalloc.stop()
    assert text == json.dumps(document, indent=2, ensure_ascii=False) and len(rows) == text.count("\n") + 1
    assert peak < 4 * len(text) and blocks < len(rows) / 4


async def test_a_long_diff_is_whole_and_has_keys_for_its_files_and_matches(runs, dashboard):
    ask(runs, long_diff(4, 5_000))
    async with dashboard((80, 24)) as hud:
        await hud.press("2", "enter", "}", "}", "}", "{")
        await hud.sees("━━ +5,000 −0  f1.py", "file 2 of 4")
        await hud.press("/", *".4999;", "enter")
        await hud.sees("5000 │+line 1.4999;", "2 of 4")
        await hud.press("n", "n")
        await hud.sees("line 3.4999;", "4 of 4")
        await hud.press("n")
        await hud.sees("line 0.4999;", "1 of 4")
        await hud.press("N")
        await hud.sees("line 3.4999;")
        await hud.resize(30, 24)
        await hud.sees("3.4999;")


async def test_a_key_pressed_while_the_request_is_being_read_goes_to_its_dialog(runs, dashboard, monkeypatch):
    ask(runs, long_diff(2, 50))
    async with dashboard((80, 24)) as hud:
        await hud.press("2")
        await hud.sees("in 2 files")
        reading, may_finish, load = threading.Event(), threading.Event(), hud.session.store.load
        monkeypatch.setattr(hud.session.store, "load", lambda run: [reading.set(), may_finish.wait(), load(run)][-1])
        for key in ("enter", "}"):
            hud.send(key_event(key))
            await hud.until(reading.is_set)
            await asyncio.sleep(0.1)  # time enough for a key that is not held back to be lost
        may_finish.set()
        await hud.sees("file 1 of 2")


async def test_the_heading_of_a_file_stays_at_the_top_when_lines_are_folded_anew(runs, dashboard):
    ask(runs, long_diff(4, 50).replace(";", " word" * 14))
    async with dashboard((140, 24)) as hud:
        await hud.press("2", "enter", "}", "}", "}")
        await hud.sees("file 3 of 4")
        await hud.resize(70, 24)
        await hud.sees("↪", "━━ +50 −0  f2.py", "file 3 of 4")


async def test_the_glance_beside_the_inbox_counts_the_whole_diff(runs, dashboard):
    ask(runs, long_diff(2, 3_000))
    async with dashboard() as hud:
        await hud.press("2", "tab", "G")
        await hud.sees("press Enter for the rest")
        await hud.press("g")
        await hud.sees("+6,000     −0  in 2 files")


async def test_json_has_the_same_search_and_escape_closes_only_the_box(runs, dashboard):
    write(runs / "a.json", own(details={f"key{number}": number for number in range(200)}))
    async with dashboard((80, 24)) as hud:
        await hud.press("v", "/", "q", "escape", "/", *"KEY150", "enter")
        await hud.sees('"key150": 150', "1 of 1", "/ search")


async def test_the_confirmation_says_how_much_is_not_on_screen(runs, dashboard, decider):
    ask(runs, long_diff(2, 300))
    async with dashboard((80, 24)) as hud:
        await hud.press("a", "}", "}")
        await hud.sees("lines not on screen", "+line 1.0;")
        pager = hud.app.screen.query_one("Pager")
        assert f"{len(pager.rows) - pager.size.height} of {len(pager.rows)} lines" in hud.text and len(pager.rows) > 600


@pytest.mark.parametrize(
    ("editor", "said"),
    [("", "No editor is set"), ("no-such-editor -w", "no-such-editor, which was not found"), ("'", "cannot be read")],
)
async def test_a_missing_editor_is_named(runs, dashboard, monkeypatch, editor, said):
    for variable in ("VISUAL", "EDITOR", "PAGER"):
        monkeypatch.setenv(variable, editor)
    ask(runs, TWO_FILES)
    async with dashboard((200, 44)) as hud:
        await hud.press("2", "enter")
        await hud.press("e")
        await hud.sees(said)
