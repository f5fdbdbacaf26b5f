"""The Spend tab. Every document here is synthetic."""

import time

import pytest
from drawing import text_of
from runhud.core.domain.cost import Cost
from runhud.core.domain.spend.totals import break_down, spend_of
from runhud.core.times import local
from runhud.tui.jobs import Job
from runhud.view.spend.chart import chart_rows
from runhud.view.spend.totals import cost_span, total_rows, unpriced_rows
from runhud.view.text.lines import Canvas
from synthetic import NOW, asking, own, summary_of, write

DAY = 86_400
ODD = 'a "big", [b]shop'


@pytest.fixture
def spent(runs):
    write(runs / "a.json", own("a", "completed", NOW, title="Dear", project=ODD, tokens=900, cost_usd=4))
    write(runs / "b.json", own("b", "completed", NOW - DAY, title="Cheap", project="ads", tokens=50, cost_usd=1))
    write(runs / "c.json", own("c", "completed", NOW - DAY, title="Own", usage={"model": "house", "input": 70}))


@pytest.mark.parametrize("size", [(80, 24), (140, 44)])
async def test_it_adds_up_and_follows_changes(spent, runs, dashboard, size):
    async with dashboard(size=size) as hud:
        assert not hud.app.screen.query("SpendTab")
        await hud.press("6")
        await hud.sees("≥ $5.00 · 1.02k tokens · 3 runs", "Costliest runs", "Dear", "70 tokens", "house")
        write(runs / "d.json", own("d", cost_usd=2))
        (runs / "e.json").write_text('{"runhud": 1, "id": }')
        await hud.sees("≥ $7.00", "Incomplete: 1 file with a problem")


async def test_enter_goes_from_a_row_to_its_runs(spent, dashboard):
    """By day, and then by project, model and format."""
    steps = [("jj", {"Cheap", "Own"}), ("bgj", {"Dear"}), ("bG", {"Own"}), ("bgj", {"Dear", "Cheap", "Own"})]
    async with dashboard() as hud:
        run_list = hud.app.screen.query_one("RunList")
        for keys, titles in steps:
            await hud.press("6")
            await hud.sees("Costliest runs")
            for key in keys:
                await hud.until(lambda: not Job.any_holds_keys())
                await hud.press(key)
            await hud.press("enter")
            await hud.loses("Costliest runs")
            await hud.until(lambda titles=titles: {run.title for run in run_list.listed} == titles)
            await hud.press("escape")


async def test_enter_on_a_costly_run_selects_it(spent, dashboard):
    async with dashboard() as hud:
        await hud.press("6")
        await hud.sees("Costliest runs", "Cheap")
        await hud.press("tab", "j", "enter")
        await hud.sees("runhud:ads:b")


async def test_it_says_when_there_is_nothing_to_add_up(runs, dashboard):
    write(runs / "a.json", own())
    async with dashboard() as hud:
        await hud.press("6", "b", "enter")
        await hud.sees("Nothing to add up. 1 run found")
        assert "$" not in hud.text


async def test_it_says_when_a_first_read_is_under_way(spent, dashboard):
    async with dashboard() as hud:
        await hud.press("6")
        await hud.sees("Costliest runs")
        await hud.loses("Incomplete")
        tab = hud.app.screen.query_one("SpendTab")
        tab.update(tab.snapshot._replace(health=tab.snapshot.health._replace(bytes_left=1)))
        assert "Incomplete: still reading" in str(tab.query_one("#totals").border_title)


async def test_six_tabs_fit_with_their_counts(runs, dashboard):
    write(runs / "a.json", *(asking(str(number)) for number in range(100)))
    for number in range(10):
        (runs / f"{number}.json").write_text('{"runhud": 1, "id": }')
    async with dashboard(size=(80, 24)) as hud:
        await hud.sees("Approvals (100)", "Problems (10)", "6 Spend")


def chart(spending, selected=None):
    runs = [summary_of(own(str(ago), at=NOW - ago * DAY, tokens=9, cost_usd=usd)) for ago, usd in spending.items()]
    rows = chart_rows(spend_of(runs, "day").rows, selected, Canvas(42, NOW, 0, short=True))
    return ["".join(text for text, _ in row.draw(NOW)).rstrip() for row in rows]


def test_the_chart_tells_an_unknown_day_from_an_empty_one():
    top, *_, bottom, _ = chart({0: 4, 1: None, 3: 0.5})
    assert top.split() == ["$4.00", "┤", "█"] and bottom.endswith("▄ · ? █")


def test_the_chart_keeps_the_selected_day_in_view_and_is_not_led_off_by_a_wrong_date():
    spending = {0: 4, 400: 7, -900: 9}
    assert "$4.00" in chart(spending)[0]
    assert "$7.00" in chart(spending, local(NOW - 400 * DAY, "%F"))[0]
    assert "$7.00" in chart({400: 7})[0]


async def test_a_project_narrows_it(spent, dashboard):
    async with dashboard() as hud:
        await hud.press("6")
        await hud.sees("3 runs", "Dear")
        await hud.press("p")
        await hud.click("ads ", times=2)
        await hud.sees("project ads", "$1.00 · 50 tokens · 1 run", "Cheap")
        assert "Dear" not in hud.text and "house" not in hud.text


@pytest.mark.parametrize(("fields", "total"), [({}, "≥70"), ({"tokens": 95}, "95")])
async def test_a_token_total_with_an_unreadable_count_is_a_lower_bound(runs, dashboard, cli, fields, total):
    write(runs / "a.json", own(at=time.time(), usage={"input": 70, "output": "lots"}, **fields))
    assert f" {total}: 70 in" in cli("show", "loop").out
    async with dashboard((200, 44)) as hud:
        await hud.sees(f"active runs: {total} tokens")
        await hud.until(lambda: f" {total} " in hud.line("● loop"))
        await hud.press("6")
        await hud.sees(f"· {total} tokens · 1 run")


async def test_a_filter_counts_only_the_spending_that_it_names(runs, dashboard):
    usage = [{"model": "big", "input": 900, "cost_usd": 4}, {"model": "small", "input": 50, "cost_usd": 1}]
    write(runs / "a.json", own(at=time.time(), usage=usage))
    async with dashboard() as hud:
        await hud.press("6")
        await hud.sees("$5.00 · 950 tokens")
        await hud.press("/", *"since:2d -model:big", "enter")
        await hud.sees("$1.00 · 50 tokens", "from the start of")


@pytest.mark.parametrize("cost", [{"cost_usd": 9_999.99}, {}])
def test_the_widest_figures_stand_apart(cost):
    summary = summary_of(own("a", "completed", NOW, tokens=412_000, **cost)).replace(subscription=not cost)
    spend = spend_of([summary], "project")
    row = text_of(total_rows(spend, Canvas(80, NOW, 0)), 80).splitlines()[1]
    assert row.split()[:3] == ["All", "1", "412k"] and row.split()[3] == cost_span(spend.total)[0]


def test_a_thousand_unpriced_runs_stay_apart_from_their_tokens():
    summary = summary_of(own(usage=[{"model": "unlisted", "input": 1_000}]))
    runs = [summary.replace(key=summary.key._replace(id=str(number))) for number in range(1_000)]
    parts = break_down(spend_of(runs, "day"))
    assert "1M tokens 1,000 runs  unlisted" in text_of(unpriced_rows(parts, 0, Canvas(40, NOW, 0)), 40)


def test_a_rows_costliest_runs_count_only_its_shares_however_many_runs_there_are():
    summary = summary_of(own(usage=[{"model": "a", "input": 1}, {"model": "b", "input": 1}]))
    runs = [
        summary.replace(key=summary.key._replace(id=str(number)), costs=(Cost(number), Cost(-number)))
        for number in range(2_500)
    ]
    spend = spend_of(runs, "model")
    assert (spend.total.runs, spend.rows["a"].runs) == (2_500, 2_500)
    assert [total.cost.usd for total in break_down(spend, "a").costliest] == list(range(2_499, 2_449, -1))
    assert [total.members[0].key.id for total in break_down(spend, "b").costliest] == list(map(str, range(50)))
