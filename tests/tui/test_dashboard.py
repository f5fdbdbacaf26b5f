"""The Runs and Problems tabs, by keyboard and mouse."""

import asyncio
import gc
import time
import weakref

import pytest
from generate import TEXTS
from runhud.core.text import UNSAFE
from runhud.view.text.wrapping import FoldedText, SourceLine
from synthetic import (
    NOW,
    approval,
    asking,
    cohorte,
    dry_run,
    observation,
    one_of_each,
    own,
    report,
    write,
)
from textual.geometry import Region

BUILD = [{"name": "build", "status": "running", "agents": [{"name": "coder", "status": "running"}]}]


def loop(id, status="running", ago=0, **fields):
    return own(id, status, time.time() - ago, phases=BUILD, **fields)


async def test_the_four_panes_and_the_details_behind_them(runs, dashboard):
    write(runs / "a.json", cohorte(gates=[approval()], at=time.time()))
    async with dashboard() as hud:
        await hud.sees("implementer · web", "8k/100k", "run the migration", "cohorte approve run_", "pnpm lint")
        await hud.press("tab", "G", "g", "j", "j", "j", "enter")
        await hud.sees("worktree", ".cohorte/worktrees")
        await hud.press("escape", "v")
        await hud.sees('"documentVersion": 1')


async def test_a_small_terminal_shows_the_list_first(runs, dashboard):
    write(runs / "a.json", loop("alpha"), *(own(f"done-{number}", "completed") for number in range(9)))
    async with dashboard((80, 24)) as hud:
        await hud.sees("alpha")
        assert "coder" not in hud.text
        await hud.press("enter")
        await hud.sees("coder")
        await hud.press("escape")
        await hud.loses("coder")


async def test_the_empty_state_says_what_was_found_and_gives_way_to_the_first_run(runs, dashboard):
    write(runs / "package.json", {"name": "shop"})
    async with dashboard((200, 30)) as hud:
        await hud.sees("no runs", "1 JSON file", "runhud demo", "runhud --agents")
        assert "approve" not in hud.line("q quit")
        write(runs / "a.json", loop("alpha"))
        await hud.selects("alpha")


async def test_the_selection_and_its_folds_outlast_refreshes_and_changed_rows_are_marked(runs, dashboard):
    write(runs / "a.json", loop("alpha"))
    write(runs / "b.json", loop("beta", ago=9))
    async with dashboard() as hud:
        await hud.press("j")
        await hud.selects("beta")
        await hud.press("tab", "space", "escape")
        await hud.loses("coder")
        write(runs / "b.json", loop("beta", ago=8, tokens=777))
        write(runs / "c.json", loop("gamma", "paused"))
        await hud.sees("•‖ gamma", "777", "Phases & agents · beta")
        assert "coder" not in hud.text
        await hud.press("G", "k")
        await hud.loses("•")


async def test_filter_sort_and_next(runs, dashboard):
    budget = [{"name": "cost", "used": 1, "limit": 2}]
    write(runs / "a.jsonl", loop("alpha"), loop("beta", "failed", 50), loop("gamma", ago=9, budgets=budget))
    async with dashboard() as hud:
        await hud.selects("beta")
        for title in ("alpha", "gamma"):
            await hud.press("s")
            await hud.selects(title)
        await hud.press("slash", *"alp", "enter")
        await hud.sees("1 of 3")
        await hud.press("tab")
        await hud.until(lambda: hud.app.screen.query_one("PhasesPane").has_focus)
        await hud.press("n")
        await hud.selects("beta")


async def test_next_from_another_tab_brings_its_run_into_view(runs, dashboard):
    write(runs / "a.jsonl", loop("urgent", "failed"), *(loop(f"calm{number}") for number in range(99)))
    async with dashboard() as hud:
        await hud.press("G", "5")
        await hud.sees("No problems")
        await hud.press("n")
        await hud.sees("▌ ✗ urgent")


async def test_a_key_straight_after_a_move_acts_on_the_new_row(runs, dashboard):
    write(runs / "a.jsonl", loop("alpha"), loop("beta", ago=9), loop("gamma", ago=20))
    async with dashboard() as hud:
        await hud.burst("j", "j", "v")
        await hud.sees('"id": "gamma"')


async def test_the_mouse_selects_opens_and_switches_tabs(runs, dashboard):
    write(runs / "a.jsonl", loop("alpha"), loop("beta", ago=9))
    async with dashboard() as hud:
        await hud.sees("beta")
        await hud.click("beta")
        await hud.selects("beta")
        await hud.click("coder", times=2)
        await hud.sees("name    coder")
        await hud.press("escape")
        await hud.click("Problems")
        await hud.sees("No problems")
        await hud.click("? help")
        await hud.sees("Enlarge the pane")


async def test_help_zoom_and_the_palette(runs, dashboard):
    write(runs / "a.json", loop("alpha"))
    async with dashboard() as hud:
        await hud.selects("alpha")
        await hud.press("z")
        await hud.loses("coder")
        await hud.press("z", "question_mark")
        await hud.sees("Enlarge the pane")
        await hud.press("escape", "ctrl+p", *"dry")
        await hud.sees("Go to Dry runs")
        await hud.loses("Go to Checks")
        await hud.press("enter")
        await hud.sees("No dry runs yet")


@pytest.mark.parametrize("keys", [["ctrl+p"], ["ctrl+p", *"theme", "enter"], ["question_mark"]], ids=str)
async def test_a_double_click_outside_closes_only_what_is_on_top(runs, dashboard, keys):
    write(runs / "a.json", loop("alpha"))
    async with dashboard() as hud:
        for key in keys:
            if key == "enter":
                await hud.sees("change the colours")
                await hud.loses("Go to Checks")
            await hud.press(key)
        await hud.sees(
            "Search for themes" if "enter" in keys else "Search for" if "ctrl+p" in keys else "Enlarge the pane"
        )
        hud.send(*hud.mouse_clicks(1, 41, times=2))
        await hud.until(lambda: len(hud.app.screen_stack) == 1)
        await hud.press("5")
        await hud.sees("No problems")


async def test_problems_names_the_file_the_field_and_the_ignored(runs, dashboard):
    write(runs / "broken.json", cohorte(state=None), at=1_000)
    write(runs / "package.json", {"name": "shop"})
    async with dashboard((200, 30)) as hud:
        await hud.press("5")
        await hud.sees("Problems (1)", "broken.json", "run.state: should be a valid string", "package.json")


async def test_a_broken_file_keeps_its_last_good_version_on_screen(runs, dashboard):
    file = write(runs / "a.json", loop("alpha"))
    async with dashboard() as hud:
        await hud.sees("coder")
        file.write_text('{"runhud": ')
        await hud.sees("last good version", "coder")


async def test_text_stays_text_in_every_tab_and_dialog(runs, dashboard, decider):
    nasty = " ".join(TEXTS[2:7])
    write(runs / "b.json", report(observation(nasty, failing="required-calls"), bundle=nasty) | {"source": nasty})
    write(runs / "c.json", dry_run(nasty, error=nasty))
    async with dashboard() as hud:
        write(runs / "a.json", asking(what=nasty, preview=nasty, kind=nasty) | {"title": nasty})
        await hud.sees("Needs you")
        for keys in (["g", "enter"], ["escape", "a"], ["escape", "2"], ["enter"], ["escape", "3"], ["4"]):
            await hud.press(*keys)
            await hud.sees("[/bold] [ ␛]52")
            assert not UNSAFE.search(hud.text.replace("\n", ""))


async def test_resizing_down_to_20_by_5_and_back(runs, dashboard, decider):
    for name, document in one_of_each().items():
        write(runs / f"{name}.json", document, at=NOW)
    async with dashboard(clock=lambda: NOW) as hud:
        await hud.selects("Cart")
        for key in ("1", "enter", "a", "question_mark", "c", "2", "3", "4", "5"):
            await hud.press(key)
            assert key.isdigit() or len(hud.app.screen_stack) == 2
            for size in ((60, 12), (20, 5), (140, 44)):
                await hud.resize(*size)
                assert len(hud.strips) == size[1]
            assert hud.app.is_running and not hud.app.crash
            await hud.press("escape")


async def test_quitting_while_a_tab_is_being_mounted_is_no_crash(dashboard):
    async with dashboard() as hud:
        hud.app.screen.call_next(hud.app.screen.action_tab, 2)
        hud.app.exit()
        await asyncio.sleep(0.1)
    assert (hud.app.crash, hud.app.return_code) == (None, 0)


async def test_a_scrollbar_that_is_first_drawn_behind_a_dialog_does_not_keep_it(runs, dashboard):
    write(runs / "a.json", asking())

    async with dashboard() as hud:
        await hud.sees("push to main", " live", "first seen")
        run_list = hud.app.screen.query_one("RunList")
        await hud.press("?")
        await hud.sees("Help")
        dialogs = weakref.WeakSet([hud.app.screen])
        hud.app.screen.call_later(lambda: run_list.horizontal_scrollbar)
        await hud.until(lambda: run_list._horizontal_scrollbar is not None)
        await hud.press("escape", "?", "escape")

        def is_gone():
            gc.collect()
            return not dialogs

        await hud.until(is_gone)


async def test_a_hidden_tab_keeps_none_of_its_painted_lines_and_is_whole_again_on_return(runs, dashboard):
    write(runs / "a.json", own(status="completed", title="Zanzibar"))
    async with dashboard() as hud:
        await hud.sees("Zanzibar", " live", "first seen")
        painted = hud.app.screen.query_one("RunList")._styles_cache._cache
        assert painted
        await hud.press("5")
        await hud.until(lambda: not painted)
        await hud.press("1")
        await hud.sees("Zanzibar", "first seen")


async def test_a_run_that_is_no_longer_selected_is_freed_without_waiting_for_the_collector(runs, dashboard):
    write(runs / "a.json", own("one", "completed", title="Zanzibar"), own("other", "completed", title="Quito"))
    async with dashboard() as hud:
        await hud.sees("Runs 2", " live", "first seen")
        gc.disable()
        try:
            run = weakref.ref(hud.app.screen.query_one("RunPanes").inspection.run)
            await hud.press("j")
            await hud.until(lambda: run() is None)
        finally:
            gc.enable()


async def test_details_that_have_lost_their_room_let_go_of_their_run(runs, dashboard):
    crowd = [{"name": "build", "status": "running", "agents": [{"name": f"coder {n}"} for n in range(99)]}]
    write(runs / "a.json", own("one", title="Zanzibar"), own("other", at=NOW - 1, phases=crowd))
    async with dashboard(size=(100, 40), clock=lambda: NOW) as hud:
        await hud.sees("Runs 2", " live", "Details")
        run = weakref.ref(hud.app.screen.query_one("RunPanes").inspection.run)
        await hud.press("j")
        await hud.sees("coder 1")
        await hud.until(lambda: run() is None)
        await hud.press("k")
        await hud.sees("Details", "a.json")


async def test_a_closed_log_lets_go_of_its_run_and_its_events_before_it_is_collected(runs, dashboard):
    (runs / "job.log").write_text("Zanzibar\n")
    write(runs / "a.json", own("one", log="job.log"), own("other", "completed"))
    async with dashboard() as hud:
        await hud.sees("Zanzibar", " live")
        run = weakref.ref(hud.app.screen.query_one("RunPanes").inspection.loaded.run)
        await hud.press("l")
        await hud.sees("Zanzibar", "following")
        pager = hud.app.screen.pager
        await hud.press("escape", "j")
        await hud.until(lambda: run() is None and not pager.window.events)


async def test_a_closed_dialog_empties_the_caches_of_regions(runs, dashboard):
    write(runs / "a.json", own(status="completed"))
    async with dashboard() as hud:
        await hud.press("?")
        await hud.sees("Help")
        for y in range(4_000):
            Region(0, y, 1, 1).union(Region())
        await hud.press("escape")
        await hud.until(lambda: Region.union.cache_info().currsize < 4_000)


async def test_a_closed_picker_lets_go_of_its_runs_before_it_is_collected(runs, dashboard):
    write(runs / "a.json", own("one", "completed"), own("other", "completed"))
    async with dashboard() as hud:
        await hud.sees("Runs 2")
        await hud.press("b")
        await hud.sees("Compare ")
        picker = hud.app.screen
        rows, build = weakref.ref(picker.rows.rows), weakref.ref(picker._sheet.rows)
        await hud.press("escape")
        await hud.until(lambda: rows() is None and build() is None)
        assert not picker.is_running


@pytest.mark.parametrize(("key", "kept_in"), [("v", FoldedText), ("enter", SourceLine)])
async def test_a_closed_document_or_request_leaves_none_of_its_rows_behind(runs, dashboard, key, kept_in):
    def count():
        gc.collect()
        return sum(isinstance(one, kept_in) for one in gc.get_objects())

    preview = {"kind": "text", "text": "Zanzibar\n" * 1_000}
    write(runs / "a.json", own(status="waiting", gates=[{"id": "g", "what": "Go there", "preview": preview}]))
    async with dashboard() as hud:
        await hud.press("2")
        await hud.sees("Zanzibar", " live")
        before = count()
        await hud.press(key)
        await hud.until(lambda: count() > before)
        await hud.press("escape")
        await hud.until(lambda: count() <= before)


async def test_closed_dialogs_leave_no_widgets_behind(runs, dashboard, decider):
    write(runs / "a.json", asking())
    tours = [weakref.WeakSet(), weakref.WeakSet()]

    def first_tour_is_gone():
        gc.collect()
        return not tours[0]

    async with dashboard() as hud:
        await hud.sees("push to main", " live", "first seen")  # what a load's end finds alive is never collected
        for widgets in tours:
            for key, words in (("enter", "updated"), ("v", '"runhud"'), ("a", "Ctrl+Y confirm"), ("c", "Copied")):
                await hud.press(key)
                await hud.sees(words, "esc ")
                for widget in hud.app.screen.walk_children(with_self=True):
                    widgets.update((widget, widget._styles_cache))  # which holds its painted lines
                await hud.press("escape")
        await hud.until(first_tour_is_gone)
