"""The run list's columns and groups, and how the Runs tab shares out its room."""

import random
import weakref
from itertools import takewhile

import pytest
from drawing import CANVAS, inspected, text_of
from rich.cells import cell_len
from runhud.core.domain.checks import Check, Note
from runhud.core.domain.folder_rows import FolderRows
from runhud.core.domain.run import Agent, Budget, Phase, Tokens
from runhud.core.domain.spend.forecast import Sample, forecast
from runhud.core.domain.spliced import with_start
from runhud.demo.transcripts import CodexRollout, conversation_id
from runhud.tui.dashboard import Dashboard
from runhud.tui.panes import run_panes
from runhud.tui.panes.run_list import RunList
from runhud.tui.tabs import runs as runs_tab
from runhud.tui.tabs.runs import RunsTab
from runhud.view.runs import phases, tree
from runhud.view.runs.budgets import budget_rows
from runhud.view.runs.checks import check_table
from runhud.view.runs.run_list import RunTable
from runhud.view.runs.sheets import about_rows
from runhud.view.text.columns import Headed
from runhud.view.text.lines import fixed, position_in
from synthetic import NOW, asking, built, cohorte, dry_run, observation, own, report, summary_of, write


def clock():
    return NOW


def finished(number):
    return [own(f"job-{index:03}", "completed", at=NOW - 60 - index) for index in range(number)]


def table_of(documents, width):
    runs = list(map(summary_of, documents))
    table = RunTable(runs, CANVAS._replace(width=width), bool)
    return text_of([table.header, *(fixed(*table.line(run, NOW)) for run in runs)], width).split("\n")


def listed(hud):
    """The first words of each row of the list."""
    lines = takewhile(lambda line: line.startswith("│"), hud.text.split("\n")[3:])
    rows = [line.split("│")[1].strip("▌• ") for line in lines]
    return [row.split("  ")[0].strip(" ─▐") for row in rows if row]


@pytest.mark.parametrize(
    ("document", "words"),
    [
        (asking(at=NOW, what="push to main"), "push to main"),
        (own("a", "failed", at=NOW, checks=[{"name": "Row counts", "passed": False}]), "failed: Row counts"),
        (own("a", "failed", at=NOW, why="the disk\nis full"), "failed: the disk is full"),
        (own("a", at=NOW, budgets=[{"name": "calls", "used": 9, "limit": 10}]), "calls at 90%"),
        (own("a", at=NOW - 600), "stale: silent for 10m"),
        (dry_run(spec=6, stale=True), "outdated · 7 of 7 passed · v6"),
    ],
)
def test_a_row_says_in_words_how_its_run_stands(document, words):
    header, row = table_of([document], 100)
    assert row.index(words) == header.index("STATUS")


@pytest.mark.parametrize("width", [51, 66, 76, 108, 196])
def test_long_and_wide_texts_stay_in_their_columns(width):
    header, *rows = table_of([asking(at=NOW, what="長い" * 200) | {"title": "題" * 200}, cohorte()], width)
    assert {cell_len(line) for line in (header, *rows)} == {width - 1}
    assert cell_len(rows[0].partition("  長")[0]) + 2 == header.index("STATUS")


@pytest.mark.parametrize("sort", ["cost", "duration"])
def test_a_narrow_list_shows_the_figure_that_it_is_sorted_by(sort):
    runs = list(map(summary_of, [cohorte(), own(at=NOW, cost_usd=1.5, project="shop")]))
    headers = [RunTable(runs, CANVAS._replace(width=76), bool, by).header for by in ("attention", sort)]
    assert [sort.upper() in text_of([header], 76) for header in headers] == [False, True]


def test_columns_are_added_where_there_is_room():
    documents = [cohorte(), own(at=NOW, cost_usd=1.5, project="shop")]
    narrow, (header, _, row) = table_of(documents, 56)[0], table_of(documents, 140)
    assert narrow.split() == ["RUN", "STATUS", "AGE"]
    assert " ".join(header.split()) == "RUN STATUS PROJECT FORMAT TOKENS COST DURATION BUDGET USED AGE"
    assert row.split()[-4:] == ["shop", "runhud", "$1.50", "0s"]


def test_a_status_runs_on_into_the_columns_that_its_row_leaves_blank():
    why = "the disk of the build machine is full"
    header, _, row = table_of([cohorte(), own("a", "failed", at=NOW, why=why)], 70)
    assert (header.split(), len(row)) == (["RUN", "STATUS", "BUDGET", "AGE"], len(header))
    assert row.index("…") == header.index("BUDGET") + len("BUDGET") - 1


async def test_a_run_that_the_cursor_only_passes_is_not_read(runs, dashboard, monkeypatch):
    monkeypatch.setattr(runs_tab, "_REST_ON_LARGE", 3_600)
    write(runs / "a.json", own("first", at=NOW))
    write(runs / "b.json", own("large", "completed", at=NOW - 5, why="word " * 30_000))
    write(runs / "c.json", own("last", "completed", at=NOW - 9))
    async with dashboard(clock=clock) as hud:
        await hud.sees("runhud:first")
        read, load = [], hud.session.store.load
        monkeypatch.setattr(hud.session.store, "load", lambda summary: read.append(summary.title) or load(summary))
        await hud.press("j")
        await hud.sees("▌ ✓ large")
        await hud.press("j")
        await hud.sees("runhud:last")
        assert set(read) == {"last"}


async def test_the_cursor_skips_headings_and_the_header_stays(runs, dashboard):
    write(runs / "a.json", asking("asks", at=NOW), own("works", at=NOW), *finished(60))
    async with dashboard(clock=clock) as hud:
        await hud.selects("asks")
        assert listed(hud)[:7] == [
            "RUN",
            "Needs you 1",
            "◆ asks",
            "Running 1",
            "● works",
            "Done or idle 60",
            "✓ job-000",
        ]
        await hud.press("j", "j")
        await hud.sees("▌ ✓ job-000")
        write(runs / "b.json", own("breaks", "failed", at=NOW))
        await hud.sees("Needs you 2", "▌ ✓ job-000")
        await hud.press("G")
        await hud.sees("▌ ✓ job-059", "STATUS")
        await hud.press("s")
        await hud.sees("sorted by newest", "works")
        assert "Needs you 2" not in hud.text


async def test_ages_follow_the_clock(runs, dashboard, monkeypatch):
    monkeypatch.setattr(Dashboard, "_tick", lambda _: None)
    write(runs / "a.json", own("recent", "completed", at=NOW - 10), own("older", "completed", at=NOW - 110))
    now = NOW
    async with dashboard(clock=lambda: now) as hud:
        await hud.sees("recent", "older", " live")
        tab = hud.app.screen.query_one(RunsTab)
        for second in range(14, 27, 4):
            now += 4
            for _ in range(4):
                tab.tick()
            await hud.until(lambda second=second: f" {second}s " in hud.line("▌"))
        await hud.until(lambda: " 2m " in hud.line("✓ older"))


async def test_a_folder_stays_in_one_group(runs, dashboard):
    write(runs / "night" / "a.json", observation("one", failing="required-calls"), observation("two"), at=NOW)
    write(runs / "a.json", own("works", at=NOW))
    async with dashboard(clock=clock) as hud:
        await hud.sees("▸ night (2 runs)", "failed: 1 of 2 passed")
        assert listed(hud) == ["RUN", "Needs you 1", "✗ ▸ night (2 runs)", "Running 1", "● works"]
        await hud.press("space")
        await hud.sees("▾ night")
        assert listed(hud)[5:] == ["Running 1", "● works"]


async def test_the_cursor_stays_with_a_run_as_its_folder_gains_and_loses_a_row(runs, dashboard):
    write(runs / "night" / "a.json", observation("one"), at=NOW - 50)
    write(runs / "a.json", *(own(f"r{n}", "completed", at=NOW - n) for n in range(3)), own("works", at=NOW))
    async with dashboard(clock=clock) as hud:
        await hud.sees("Runs 5", " live")
        await hud.press("G")
        run_list = hud.app.screen.query_one(RunList)
        key = run_list.key
        assert run_list.subject.kind == "execution"
        write(runs / "night" / "b.json", observation("two", failing="required-calls"), at=NOW)
        await hud.sees("▸ night (2 runs)")
        assert run_list.subject.title == "night"
        (runs / "night" / "b.json").unlink()
        await hud.until(lambda: "▸ night" not in hud.text)
        assert run_list.key == key


@pytest.mark.parametrize("seed", range(5))
def test_a_changing_list_is_folded_as_it_would_be_afresh(seed):
    chance, kinds = random.Random(seed), [summary_of(own()), summary_of(observation("one"))]
    folders = FolderRows()

    def another():
        kind, name = chance.choice(kinds), str(chance.random())
        return kind.replace(key=kind.key._replace(id=name), series=f"/evals/{chance.randrange(12)}")

    listed = [another() for _ in range(80)]
    folders.arrange(listed)
    for _ in range(100):
        place, new = chance.randrange(4), [another() for _ in range(chance.randrange(3))]
        listed, afresh = with_start(listed, place + chance.randrange(3), [*listed[:place], *new]), FolderRows()
        if chance.random() < 0.1:
            folders.unfolded ^= {chance.choice(sorted(folders.campaigns))}
        afresh.unfolded = folders.unfolded
        assert list(folders.arrange(listed)) == list(afresh.arrange(listed))
    assert folders.rows


def test_rows_that_were_replaced_are_freed_without_waiting_for_the_collector():
    rows = weakref.ref(Headed([fixed(("header", ""))], [fixed(("row", ""))]))
    assert rows() is None


async def test_a_short_list_goes_above_two_columns_of_panes(runs, dashboard):
    write(runs / "a.json", cohorte())
    async with dashboard((120, 36), clock) as hud:
        await hud.sees("FORMAT", "implementer · web: tokens")
        assert hud.place_of("Phases & agents") == (3, 7)
        assert hud.place_of("Budgets")[0] > 60
        await hud.press("tab", "tab", "z")
        await hud.until(lambda: hud.text.split("\n")[2].startswith("╭─ Budgets"))
        await hud.sees("╰" + "─" * 118 + "╯\n x actions")
        await hud.press("z", "escape")
        write(runs / "b.json", *finished(30))
        await hud.sees("Runs 31", "DURATION", "Phases & agents")
        await hud.resize(200, 36)
        await hud.until(lambda: "Phases & agents" in hud.line("Runs 31"))


async def test_a_small_terminal_shows_the_first_panes_under_a_short_list(runs, dashboard):
    write(runs / "a.json", cohorte(), *finished(3))
    async with dashboard((80, 24), clock) as hud:
        await hud.sees("job-002", "implementer")
        assert "Checks 1 passed" not in hud.text
        await hud.press("enter")
        await hud.sees("Checks 1 passed")


async def test_the_inbox_has_a_header_that_the_cursor_skips(runs, dashboard):
    write(runs / "a.json", asking("asks", at=NOW))
    async with dashboard((140, 44), clock) as hud:
        await hud.press("2", "g")
        await hud.sees("▌◆ push to main", "WAITED")
        assert hud.line("WAITED").strip("│ ").split() == ["REQUEST", "RUN", "PROJECT", "WAITED"]
        assert "asks" in hud.line("▌◆ push to main")


def test_a_runs_checks_line_up_under_their_header():
    checks = [Check(name="e", passed=True, group="Preflight", reason="pnpm e2e", duration=9)]
    header, row = text_of(check_table(checks, CANVAS._replace(width=60)), 60).split("\n")
    assert [header.index(title) for title in ("CHECK", "GROUP", "DETAIL")] == list(map(row.index, ("e", "Pre", "pnpm")))
    assert (header.endswith("TIME"), len(header)) == (True, len(row))


def test_a_check_is_found_by_its_key_past_the_notes_of_those_before_it():
    checks = [Check("a", False, "why " * 30, notes=[Note(True, "pinned")]), Check("b", True), Check("b", True)]
    rows = check_table(checks, CANVAS._replace(width=60))
    keyed = {row.key: index for index, row in enumerate(rows) if row.key}
    assert len(keyed) == 3 and {key: position_in(rows, key) for key in keyed} == keyed
    assert position_in(check_table(checks[1:], CANVAS), next(iter(keyed))) is None


def test_a_reason_with_no_room_for_a_column_follows_its_group():
    checks = [
        Check(name="Verify identity", passed=True, group=group, reason="missed")
        for group in ("fumble", "prohibited action")
    ]
    header, row, _ = text_of(check_table(checks, CANVAS._replace(width=44)), 44).split("\n")
    assert row.index("fumble · missed") == header.index("DETAIL")


def test_a_long_id_keeps_its_ends_on_one_row_of_the_details():
    rows = about_rows(inspected(built(own("start-" + "x" * 80 + "-end", at=NOW))), CANVAS._replace(width=50))
    first, second, *_ = text_of(rows, 50).split("\n")
    assert ("runhud:start-…" in first, first.endswith("-end"), second.startswith("status")) == (True, True, True)


async def test_details_are_worded_only_once_they_have_room(runs, dashboard, monkeypatch):
    worded = []
    monkeypatch.setattr(run_panes, "about_rows", lambda *given: worded.append(given) or about_rows(*given))
    checks = [{"name": f"check-{number}", "passed": True} for number in range(60)]
    write(runs / "a.json", own(at=NOW, checks=checks), *finished(30))
    async with dashboard((200, 44), clock) as hud:
        await hud.sees("check-0")
        assert not worded
        await hud.press("j")
        await hud.sees("runhud:job-000")


def with_agents(agents):
    return inspected(built(own(at=NOW)).replace(phases=[Phase("Build", "running", agents=agents)]))


def test_a_finished_agents_summary_is_whole_and_its_glyph_is_not_repeated_in_words():
    summary = "added the payment form and its three endpoints"
    agents = [Agent("web", "completed", "coder-large", summary, 1000), Agent("api", "failed")]
    shown = text_of(phases.phase_rows(with_agents(agents), CANVAS._replace(width=56)), 56)
    assert (summary in shown, "completed" in shown, "✗ api failed" in shown) == (True, False, True)


def test_agents_out_of_view_are_not_worded(monkeypatch):
    worded = []
    monkeypatch.setattr(tree, "count", lambda number: worded.append(number) or str(number))
    rows = phases.phase_rows(with_agents([Agent("twin", "running", tokens=n) for n in range(5_000)]), CANVAS)
    assert max(worded) < 500
    assert ("4999" in text_of(rows[-1:]), rows.position(rows[4_000].key)) == (True, 4_000)


@pytest.mark.parametrize(
    ("used", "sparks"), [((0, 10, 20, 30, 40), "steady"), ((0, 0, 40, 40, 40), "▁█▁▁"), ((0, 25, 35, 40, 40), "█▄▂▁")]
)
def test_the_sparkline_shows_the_pace_of_each_interval(used, sparks):
    run = built(own(at=NOW)).replace(budgets=[Budget("calls", used[-1], 100)])
    samples = [Sample(NOW - 240 + 60 * index, True, {"calls": one}) for index, one in enumerate(used[:-1])]
    inspection = inspected(run)._replace(forecasts=forecast(run, samples))
    for width in (50, 100):
        assert f" {sparks} 10/min · about 6m left" in text_of(budget_rows(inspection, CANVAS._replace(width=width)))


def test_only_the_budget_that_runs_out_first_gets_a_row_for_its_pace():
    run = built(own(at=NOW)).replace(budgets=[Budget("calls", 40, 1_000), Budget("files", 40, 500)])
    samples = [Sample(NOW - 240 + 60 * n, True, {"calls": 10 * n, "files": 10 * n}) for n in range(4)]
    rows = budget_rows(inspected(run)._replace(forecasts=forecast(run, samples)), CANVAS._replace(width=50))
    assert [line.split()[0] for line in text_of(rows, 50).split("\n")] == ["files", "↳", "calls"]


def test_only_a_change_of_pace_is_coloured():
    run = built(own(at=NOW)).replace(budgets=[Budget("calls", 40, 100)])
    samples = [Sample(NOW - 240 + 60 * index, True, {"calls": used}) for index, used in enumerate((0, 10, 20, 20))]
    rows = budget_rows(inspected(run)._replace(forecasts=forecast(run, samples)), CANVAS._replace(width=50))
    assert [tone for text, tone in rows[1].draw(NOW) if "▁" <= text <= "█"] == ["faint", "faint", "busy", "busy"]


def test_a_finished_runs_row_still_ages_and_shows_a_change():
    run = summary_of(own("job", "completed", at=NOW - 60))
    table = RunTable([run], CANVAS, bool)
    asked = [(NOW, False), (NOW + 60, False), (NOW + 60, True)]
    rows = [text_of([fixed(*table.line(run, now, changed=changed))]).split() for now, changed in asked]
    assert [(row[0], row[-1]) for row in rows] == [("✓", "1m"), ("✓", "2m"), ("•✓", "2m")]


async def test_a_tiny_cost_is_not_cut_to_zeros(runs, dashboard):
    write(runs / "a.json", own(title="Cheap", cost_usd=0.0000004))
    async with dashboard((200, 50)) as hud:
        await hud.sees("COST")
        rows = [line.partition("││")[0] for line in hud.text.split("\n")]
        assert any("Cheap" in row and "$0.0000004" in row for row in rows)


async def test_a_name_of_one_letter_does_not_push_its_row_past_the_pane(runs, dashboard):
    phase = {"name": "b", "status": "failed", "agents": [{"name": "x", "status": "failed"}]}
    write(runs / "a.json", own(status="failed", phases=[phase]))
    async with dashboard((140, 44)) as hud:
        await hud.sees("✗ x failed")
        assert "…" not in next(line for line in hud.text.split("\n") if "✗ x failed" in line)


@pytest.mark.parametrize(("being_sent", "is_said"), [((), False), (("one",), False), (("one", "two"), True)])
def test_a_row_says_deciding_while_all_its_gates_are_being_sent(being_sent, is_said):
    run = summary_of(own("loop", "waiting", NOW, gates=[{"id": id, "what": "push"} for id in ("one", "two")]))
    canvas = CANVAS._replace(width=100, state_of=lambda _, gate: "sending" if gate in being_sent else None)
    row = text_of([fixed(*RunTable([run], canvas, bool).line(run, NOW))], 100)
    assert ("sending…" in row) == is_said


async def test_a_row_follows_its_decision_without_waiting_for_the_next_second(runs, dashboard, monkeypatch):
    monkeypatch.setattr(Dashboard, "_tick", lambda _: None)
    write(runs / "a.json", asking())
    async with dashboard() as hud:
        await hud.sees("push to main")
        session = hud.app.query_one(RunList).screen._session
        (pending,) = session.snapshot.board.gates
        with session.ledger.sending((pending.summary.key, pending.gate.id)):
            await hud.sees("sending… · push to main")


async def test_conversations_are_sorted_by_their_context(runs, dashboard):
    for number, (title, used) in enumerate([("roomy", 20_000), ("crowded", 200_000), ("between", 90_000)]):
        talk = CodexRollout(runs, conversation_id(number), NOW - 60 + number)
        talk.prompt(title)
        talk.spend(Tokens(used, 10, 0, 0))
        talk.finish("Done.")
    async with dashboard(clock=clock) as hud:
        await hud.sees("roomy", "crowded", "between", "sorted by attention")
        await hud.press("s", "s")
        await hud.sees("sorted by context")
        assert [row.split()[-1] for row in listed(hud)[1:]] == ["crowded", "between", "roomy"]


def test_a_row_counts_tries_with_no_score_as_the_checks_tab_does():
    tries = observation("a"), observation("b", failing="required-calls"), observation("c", unscored=True)
    assert "failed: 1 of 3 passed" in table_of([report(*tries)], 100)[1]


async def test_the_panes_of_a_silent_run_follow_the_clock(runs, dashboard):
    now = [NOW]
    write(runs / "a.json", own("a", at=NOW), at=NOW)
    async with dashboard((140, 44), lambda: now[0]) as hud:
        await hud.sees("Details")
        for minutes in (10, 11):
            now[0] = NOW + 60 * minutes + 3
            await hud.sees(f"o update for {minutes}m")
