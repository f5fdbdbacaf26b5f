"""On a small terminal, no pane pushes another off the screen, and titles stay apart from their rules."""

import pytest
from runhud.view.evals.grid import Table, column_at, grid_line, window
from synthetic import NOW, asking, observation, own, report, run_id, write


async def test_many_problems_leave_room_for_the_ignored_files(runs, dashboard):
    for number in range(30):
        write(runs / f"bad-{number}.json", {"runhud": 1})
    write(runs / "package.json", {"name": "other"})
    async with dashboard((80, 24)) as hud:
        await hud.press("5")
        await hud.sees("Problems (30)", "bad-0.json", "package.json")


async def test_a_title_has_a_space_on_either_side_with_or_without_corners(runs, dashboard):
    write(runs / "a.json", asking())
    async with dashboard((120, 36)) as hud:
        await hud.press("2")
        await hud.sees("╭─ Request ─")
        await hud.resize(80, 24)
        await hud.sees("\n─ Request ─")


async def test_a_long_trend_leaves_room_for_its_latest_figures(runs, dashboard):
    for day in range(20):
        write(runs / f"{day}.json", report(observation(), at=NOW - day * 86_400))
    async with dashboard((80, 24)) as hud:
        await hud.press("3")
        await hud.sees("100% → 100% → 100%")


async def test_every_candidate_of_four_and_their_total_fit(runs, dashboard):
    names = ("atlas", "birch", "comet", "delta")
    for day, failing in enumerate(("required-calls", None)):
        cells = [observation("governed-interaction", name, failing, unscored=name == "atlas") for name in names]
        write(runs / f"{day}.json", report(*cells, at=NOW - day * 86_400))
    async with dashboard((80, 24)) as hud:
        await hud.press("3")
        await hud.sees("▼ worse", "atlas  ")
        assert hud.line("atlas  ").split()[2:7] == [*names, "all"]


def test_a_grid_gives_spare_room_to_its_labels_and_then_to_its_gaps():
    table = Table(["a long label"], "xy", (1, 1), 4, lambda row: (row, ""), lambda _, column: (column, ""), (), 12)

    def drawn(width):
        shown = window(table, width, 0, 0)
        text = "".join(text for text, _ in grid_line(table, shown, "a long label"))
        assert column_at(table, shown, text.index("y")) == 1
        return text

    assert list(map(drawn, (10, 18, 20, 80))) == [
        "a l…  x y",
        "a long label  x y",
        "a long label   x  y",
        "a long label    x   y",
    ]


async def test_a_comparison_shortens_ids_so_that_its_outcomes_show(runs, dashboard):
    for number in (1, 2):
        write(runs / f"{number}.json", own(run_id(number), "failed", title="Move the invoices to cents"))
    async with dashboard((80, 24)) as hud:
        await hud.sees("Move the invoices")
        await hud.press("b")
        await hud.sees("Compare ")
        await hud.press("enter")
        await hud.sees("against Move")
        assert "…00000" in hud.line("against Move") and "✗ failed" in hud.line("against Move")


async def test_a_filter_can_be_typed_from_the_panes_and_leaves_its_room_to_them(runs, dashboard):
    write(runs / "a.json", *(own(f"job-{number:02}", "completed") for number in range(40)))
    async with dashboard((80, 24)) as hud:
        await hud.sees("Runs 40")
        await hud.press("enter")
        await hud.sees("Details")
        await hud.press("/", *"job-07", "enter")
        await hud.sees("Runs 1 of 40", "runhud:job-07")


@pytest.mark.parametrize("keys", ["1", "2", "3", "4", "5", "6", "l"])
async def test_a_pane_with_little_to_say_is_no_taller_than_it_needs(runs, dashboard, keys):
    write(runs / "a.json", own(log="a.log"))
    write(runs / "bad.json", {"runhud": 1})
    (runs / "a.log").write_text("one line\n")
    async with dashboard((140, 44)) as hud:
        await hud.sees("one line")
        await hud.press(*keys)
        await hud.until(lambda: "╰" in hud.text and not any("│" in line for line in hud.text.splitlines()[20:]))


@pytest.mark.parametrize("log", [{}, {"log": "a.log"}])
async def test_a_short_request_is_no_taller_than_it_needs(runs, dashboard, log):
    write(runs / "a.json", asking() | log)
    (runs / "a.log").write_text("one line\n")
    async with dashboard((140, 44)) as hud:
        await hud.press("2")
        await hud.sees("How to answer", "no preview", "one line" if log else "")
        await hud.until(lambda: not any("│" in line for line in hud.text.splitlines()[28:]))


@pytest.mark.parametrize("size", [(2, 2), (3, 20), (80, 1)])
async def test_the_palette_can_be_paged_in_a_window_too_small_for_it(dashboard, size):
    async with dashboard(size=size) as hud:
        await hud.press("ctrl+p")
        await hud.until(lambda: hud.app.screen.query_one("CommandList").option_count > 1)
        await hud.press("down", "pagedown", "pageup", "escape")
        await hud.until(lambda: len(hud.app.screen_stack) == 1)
