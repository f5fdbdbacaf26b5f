"""The dashboard's list of runs: its columns, what each row says, and the headings of its groups."""

import re
from collections.abc import Callable, Collection, Sequence
from itertools import takewhile
from typing import Literal, NamedTuple, get_args

from ...core.domain.attention import STALE, Condition, condition_of, is_at_rest, last_heard
from ...core.domain.evals.dry_runs import is_outdated
from ...core.domain.gate_index import seconds_between_looks
from ...core.domain.query import Sort
from ...core.domain.run import LOOPING, THIS_HOST, UNREACHABLE, YOUR_TURN, RunKey
from ...core.domain.spend.forecast import Outlook
from ...core.domain.status import ENDED, VERDICTS
from ...core.domain.summary import Summary
from ...core.domain.usual import Excess, excess_of, seconds_so_far
from ...core.text import age, duration, percent
from ..gates.risks import what_spans
from ..text import marks
from ..text.columns import AGE, GAP, Column, header_row, host_column, in_columns, room_left
from ..text.lines import Canvas, Line, Row, Span, Tone, cell, fixed, gauge, separated, tail, width_of
from .matches import match_line
from .rows import EXPIRED, excess_words, pace_words, run_note, shortened, tokens_used

# The columns, from left to right.
Field = Literal["run", "status", "host", "project", "format", "tokens", "cost", "duration", "budget", "age"]

_SAMPLED = 100  # runs, whose texts decide how wide the columns are
_LEAD = 3  # cells before a title, for the mark of a change and the status's glyph
_USUAL_TITLE, _WIDEST_TITLE = 21, 60
_LEAST_STATUS, _AMPLE_STATUS, _STATUS_BESIDE_DURATION = 22, 29, 40
_KEPT_LINES = 500
_GAUGE = 8  # cells
_DOT: Span = " · ", "dim"
_STUB = 10  # cells, in which the start of a part says nothing
_RATIO = re.compile(r"([0-9]+)/([0-9]+)")


class Group(NamedTuple):
    name: str
    tone: Tone


GROUPS = Group("Needs you", "warn"), Group("Running", "busy"), Group("Done or idle", "dim")
PAST = Group("Past", "dim")


def group_heading(group: Group, runs: int, width: int) -> Row:
    label = f" {group.name} {runs:,} "
    return fixed((f" {group.name}", group.tone), (f" {runs:,} ", "dim"), ("─" * (width - len(label) - 1), "faint"))


def past_heading(runs: int, is_unfolded: bool, note: str, width: int) -> Row:
    """The heading of the past runs. With a note, such as the key that unfolds them, the cursor can rest on it."""
    name, count = f"{'▾' if is_unfolded else '▸'} {PAST.name}", f" {runs:,} " + (f"· {note} " if note else "")
    rule = "─" * (width - width_of(name + count) - 2)
    return fixed((f" {name}", PAST.tone), (count, "dim"), (rule, "faint"), key=PAST if note else None)


def _progress(summary: Summary) -> str:
    """Its stage, with words for what a bare "6/7" counts."""
    if not (ratio := _RATIO.fullmatch(summary.stage)):
        return summary.stage
    is_score = summary.kind in ("campaign", "execution") or (summary.kind == "dry-run" and summary.status in VERDICTS)
    return f"{ratio[1]} of {ratio[2]} {'passed' if is_score else 'done'}"


def _request(summary: Summary, tone: Tone, now: float) -> list[Span]:
    """The first of its requests that has a risk, or else the first."""
    live = [gate for gate in summary.gate_summaries if not gate.expired(now)]
    risky = next((gate for gate in live if gate.risks), None)
    if risky:
        return [*what_spans(risky, tone), (f" · {len(live):,} requests" if len(live) > 1 else "", tone)]
    return [(f"{len(live):,} requests: {live[0].what}" if len(live) > 1 else live[0].what, tone)]


def _failure(summary: Summary) -> str:
    ratio = _RATIO.fullmatch(summary.stage)
    if summary.kind == "campaign" and summary.status == "failed" and ratio and ratio[1] != ratio[2]:
        return f"failed: {_progress(summary)}"
    return f"{summary.status}: {summary.struggle}" if summary.struggle else summary.status


def _ending(summary: Summary) -> list[Span]:
    """How a conversation's last turn ended. A question comes first, since it waits for an answer."""
    remark: Span = summary.remark, ""
    failure: Span = "last command failed" if summary.last_command_failed else "", "warn"
    return [remark, failure] if summary.remark.endswith(("?", "？")) else [failure, remark]


def _state(summary: Summary, condition: Condition, now: float) -> list[Span]:
    """What a run with no live gate is doing, or how it ended."""
    flag, mark, progress = condition.leading_flag, marks.of_status(condition.status), _progress(summary)
    if flag == STALE:
        return [(f"stale: silent for {age(now - last_heard(summary, now))}", "warn"), (progress, "dim")]
    if flag == YOUR_TURN:
        return [("your turn", "warn"), *(_ending(summary) if summary.remark else [(progress, "dim")])]
    if flag and flag.name == LOOPING.name:
        silence = f"silent for {age(now - last_heard(summary, now))}" if STALE in condition.flags else ""
        return [(flag.wording, "bad"), (silence, "warn")]
    if flag and not flag.voids_success:
        return [(f"{flag.name}: {flag.wording}", marks.of_run(condition).tone)]
    if condition.status in ("failed", "error", "blocked"):
        words = _failure(summary)
        return [(words, mark.tone), (progress if words == summary.status else "", "dim")]
    if condition.status == "completed":
        return [(progress if progress.endswith(" passed") else "completed", "dim"), *_ending(summary)]
    return [(mark.word, mark.tone), ("" if condition.status in ENDED else progress, "dim")]


def _status(summary: Summary, condition: Condition, note: Span | None, width: int, now: float) -> Line:
    """The most pressing words come first, since the end may be cut."""
    if condition.attention == "gate":
        is_decided = note is not None and note[1] == "dim"
        request = _request(summary, "dim" if is_decided else "warn", now)
        if note and not is_decided and any(gate.risks for gate in summary.gate_summaries):
            return [*request[:2], (" · ", "dim"), note, *request[2:]]  # after the kind and the risky part
        return [note, (" · ", "dim"), *request] if note else request
    if note == EXPIRED:
        return separated([note, (summary.gate_summaries[0].what, "dim")])
    if note and condition.active and not condition.flags:
        fits = width_of(note[0]) + 3 + width_of(summary.stage) <= width
        return separated([(shortened(note[0], width), note[1]), (_progress(summary) if fits else "", "dim")])
    outdated: Span = ("outdated" if is_outdated(summary) else "", "warn")
    return separated([note, outdated, *_state(summary, condition, now), (summary.spec_version, "dim")])


def _with_excess(status: Line, excess: Excess | None, condition: Condition) -> Line:
    """It comes first, unless the status is a question that waits for an answer."""
    if excess is None:
        return status
    words: Span = excess_words(excess), "warn"
    return [*status, _DOT, words] if condition.attention in ("gate", YOUR_TURN.name) else [words, _DOT, *status]


def _with_pace(status: Line, pace: str, width: int) -> Line:
    """The pace is shown whole or not at all, and the status's later parts give way to it. A stub of one is dropped."""

    def size(line: Line) -> int:
        return sum(width_of(text) for text, _ in line)

    beginnings = [status, *(status[:index] for index, span in reversed(list(enumerate(status))) if span == _DOT)]
    for kept in beginnings if pace else ():
        if size(with_pace := [*kept, _DOT, (pace, "")]) <= width:
            return with_pace
    is_stub = len(beginnings) > 1 and size(status) > width and size(beginnings[1]) + _STUB > width
    return beginnings[1] if is_stub else status


def _budget(summary: Summary, column: Column) -> Line:
    """A conversation's figure is that of its context, and says so unless the column does."""
    if (used := summary.budget_used) is None:
        return ()
    if summary.open_ended and not column.title.startswith("context"):
        label = "context" if column.width > _GAUGE else "ctx"
        return [(f"{label} {percent(used)}", marks.budget_tone(used, "dim"))]
    bar = gauge(used, _GAUGE, marks.budget_tone(used, "good")) if column.width > _GAUGE else ()
    return [*bar, (f"{percent(used):>5}", marks.budget_tone(used, "dim"))]


def _widest(texts: Sequence[str], least: int, most: int) -> int:
    return min(max([least, *map(width_of, set(texts))]), most)


def budget_title(runs: Sequence[Summary]) -> str:
    """The title of the column of budgets. What a conversation uses up is its context."""
    gauged = [run for run in runs[:_SAMPLED] if run.budget_used is not None]
    return "context" if gauged and len(runs) <= _SAMPLED and all(run.open_ended for run in gauged) else "budget"


def _columns(runs: Sequence[Summary], width: int, sort: Sort, hosts: Collection[str]) -> dict[Field, Column]:
    """Titles and statuses come first. The other columns are added as far as there is room, the most useful first."""
    sampled, has_more = runs[:_SAMPLED], len(runs) > _SAMPLED
    titles = _widest([run.title for run in sampled], _USUAL_TITLE, _WIDEST_TITLE)
    projects = [run.project for run in sampled]
    costs = _widest([run.price.text or "" for run in sampled], 9, 14)  # a tiny sum that is cut would read as zero
    has_budgets = has_more or any(run.budget_used is not None for run in sampled)
    has_contexts = any(run.open_ended and run.budget_used is not None for run in sampled)
    budget = budget_title(runs)
    has_starts = has_more or any(run.started is not None for run in sampled)
    wanted: list[tuple[Field, Column, bool]] = [
        ("budget", Column(budget, _GAUGE if has_more or has_contexts else 6, right=True), has_budgets),
        ("project", Column("project", _widest(projects, 7, max(width // 9, 7))), any(projects)),
        ("cost", Column("cost", costs, right=True), has_more or any(run.cost is not None for run in sampled)),
        ("duration", Column("duration", 8, right=True), has_starts),
        ("format", Column("format", _widest([run.key.format for run in sampled], 6, 11)), True),
        ("tokens", Column("tokens", 6, right=True), has_more or any(run.tokens is not None for run in sampled)),
        ("budget", Column(f"{budget} used", _GAUGE + 5, right=True), has_budgets),
    ]
    if sort in ("cost", "duration"):
        wanted.sort(key=lambda one: one[0] != sort)  # the figure that orders the rows is the most useful
    run = Column(" " * _LEAD + "run", _LEAD + min(titles, max(width // 5, _USUAL_TITLE), width // 2))
    shown: dict[Field, Column] = {"run": run, "age": AGE}
    if hosts:
        shown["host"] = host_column(hosts, width)
    for index, (field, column, has_values) in enumerate(wanted):
        least = _LEAST_STATUS if index == 0 else max(_AMPLE_STATUS, width * 3 // 10)
        if field == "duration" and sort != "duration":
            least = max(least, _STATUS_BESIDE_DURATION)
        if has_values and room_left(width, (shown | {field: column}).values()) >= least:
            shown[field] = column
    if (spare := room_left(width, shown.values()) - max(_AMPLE_STATUS, width * 3 // 10)) > 0:
        longest = _WIDEST_TITLE if has_more else titles
        shown["run"] = run._replace(width=min(run.width + spare // 2, _LEAD + max(longest, width // 5)))
    shown["status"] = Column("status", room_left(width, shown.values()))
    return {field: shown[field] for field in get_args(Field) if field in shown}


class RunTable:
    """Lays out runs in the columns that suit them and the width."""

    def __init__(
        self, runs: Sequence[Summary], canvas: Canvas, needs_you: Callable[[Summary], object], sort: Sort = "attention"
    ) -> None:
        self._canvas, self._needs_you = canvas, needs_you
        width = canvas.width - 1  # the last cell keeps the ages off the scrollbar
        self._fields = _columns(runs, width, sort, canvas.hosts)
        self._after_status = list(self._fields)[2:]
        self._resting: dict[tuple[RunKey, str, bool], Line] = {}
        self._asking: dict[RunKey, tuple[float, Line]] = {}  # the status of a run at its gates, and until when it holds
        self.header = header_row(list(self._fields.values()))

    def line(self, summary: Summary, now: float, outlook: Outlook | None = None, changed: bool = False) -> Line:
        """Each row in view is asked for every second, but that of a run at rest changes only with its age."""
        now = summary.own_time(now)
        if not is_at_rest(summary) or self._canvas.state_of(summary, None):
            return self._lay_out(summary, now, outlook, changed)
        look = summary.key, age(now - last_heard(summary, now)), changed
        if look not in self._resting:
            if len(self._resting) > _KEPT_LINES:
                self._resting.clear()
            self._resting[look] = self._lay_out(summary, now, outlook, changed)
        return self._resting[look]

    def _lay_out(self, summary: Summary, now: float, outlook: Outlook | None, changed: bool) -> Line:
        fields, condition = self._fields, condition_of(summary, now, self._canvas.stale_after)
        mark = marks.of_status(condition.status) if is_outdated(summary) else marks.of_run(condition)
        room = fields["run"].width - _LEAD
        name = tail(summary.title, room) if summary.kind == "dry-run" else summary.title  # it ends with the id
        cells: dict[Field, Line] = {
            "run": [("•" if changed else " ", "busy"), mark.lead, (cell(name, room), "dim" if summary.held else "")],
            "host": [(summary.key.host or THIS_HOST, "dim")],
            "project": [(summary.project, "dim")],
            "format": [(summary.key.format, "dim")],
            "age": [(age(now - last_heard(summary, now)), "dim")],
        }
        if "tokens" in fields:
            cells["tokens"] = [(tokens_used(summary), "dim")]
        if "cost" in fields:
            cells["cost"] = [(summary.price.text or "", "")]
        seconds = seconds_so_far(summary, condition, now)
        if "duration" in fields:
            cells["duration"] = [("" if seconds is None else duration(seconds), "dim")]
        if "budget" in fields:
            cells["budget"] = _budget(summary, fields["budget"])
        fields = self._with_status_widened(cells)
        cells["status"] = self._status_of(summary, condition, outlook, fields["status"].width, now)
        if condition.status in ENDED and (is_at_rest(summary) or not self._needs_you(summary)):
            cells["status"] = [("".join(text for text, _ in cells["status"]), "dim")]  # its glyph keeps its colour
        pace = pace_words(summary, self._canvas.pace_of(summary.key), now) if condition.is_known_to_run else ""
        excess = excess_of(self._canvas.usual_of(summary), summary.cost, seconds)
        status = _with_excess(cells["status"], excess, condition)
        cells["status"] = _with_pace(status, pace, fields["status"].width)
        if (match := self._canvas.matches.get(summary.key)) and match.text != summary.title:
            cells["status"] = match_line(match, fields["status"].width)
        if UNREACHABLE in summary.flags:
            cells["status"] = [(UNREACHABLE.name, "warn"), _DOT, *((text, "dim") for text, _ in cells["status"])]
        return in_columns(list(fields.values()), (cells[field] for field in fields))

    def _status_of(
        self, summary: Summary, condition: Condition, outlook: Outlook | None, width: int, now: float
    ) -> Line:
        until, status = self._asking.get(summary.key, (now, ()))
        if now >= until:
            status = _status(summary, condition, run_note(summary, self._canvas, now, outlook), width, now)
            if seconds := seconds_between_looks(len(summary.gate_summaries)):
                self._asking[summary.key] = now + seconds, status
        return status

    def _with_status_widened(self, cells: dict[Field, Line]) -> dict[Field, Column]:
        """A row's status runs on into the columns after it, as far as the row leaves them blank."""
        fields = dict(self._fields)
        for field in takewhile(lambda field: not any(text for text, _ in cells[field]), self._after_status):
            status = fields["status"]
            fields["status"] = status._replace(width=status.width + GAP + fields.pop(field).width)
        return fields
