"""The tree of a run's phases and agents, each with its bar, model, tokens, cost and time."""

from collections.abc import Collection, Hashable, Iterator, Sequence
from functools import partial
from itertools import groupby

from ...core.domain.run import Agent, Phase, Run
from ...core.domain.spend.parts import cost_of_part
from ...core.domain.status import ENDED
from ...core.domain.waits import Wait, waited_between
from ...core.text import count, duration
from ..text import marks
from ..text.lines import LONGEST_NOTE, Canvas, LazyRows, Line, Row, Span, cell, paragraph, width_of

_ROOMY = 40  # agents; with more, each gets one row and no more
_AIRY = 12  # agents; with more, only those at work get rows for their summaries
_SAMPLED = 200  # rows, whose texts decide how wide the columns are
_LEAST_SUMMARY, _LEAST_MODEL = 12, 7  # cells; one that is cut to fewer says nothing
_LEAST_WAIT = 1  # second
_PLAIN = ("completed", "running", "queued")  # their glyphs say enough

Key = tuple[Hashable, ...]


class Tree:
    """Lays out phases and agents in columns that suit what this run's format tells.

    A run may have thousands of agents, so a node is only a number in these lists until its row is in view.
    """

    def __init__(
        self, run: Run, canvas: Canvas, ticking: bool, toggled: Collection[Hashable] = (), waits: Sequence[Wait] = ()
    ) -> None:
        self._waits = waits
        self._run, self._canvas, self._ticking, self._toggled = run, canvas, ticking, toggled
        self._items: list[Phase | Agent] = []
        self._parents: list[Key] = []
        self._repeats: list[int] = []  # among its siblings of the same name, from 1
        self._folded: dict[int, str] = {}  # what each folded node hides
        crowded = sum(len(phase.agents) for phase in run.phases) > (2 if canvas.short else _ROOMY)
        self._tight = (
            crowded and not canvas.printed and any(phase.status != "completed" and phase.agents for phase in run.phases)
        )
        self._flatten(run.phases[::-1] if run.open_ended and not canvas.printed else run.phases, ())
        items = self._items
        times = [time for item in items for time in (item.started, item.ended) if time is not None]
        self._first, self._last = min(times, default=0), max(times, default=0)
        self._open = any(map(self._is_open, items))
        sampled = range(len(items) if canvas.printed else min(len(items), _SAMPLED))
        agents = [item for item in items[: len(sampled)] if isinstance(item, Agent)]
        labels = (sum(width_of(text) for text, _ in self._label(node)) for node in sampled)
        margin = 1 if len(items) > len(sampled) else 0  # a name that was not sampled may be longer
        self._name = min(max(labels, default=0) + margin, max(canvas.width * 3 // 5, 14))
        self._cost = max((len(_cost(items[node])) for node in sampled), default=0)
        self._middle = canvas.width - self._name - 2 - 8 - self._cost
        self._tokens = max((len(_tokens(agent)) for agent in agents), default=0)
        models = max(map(width_of, {agent.model or "" for agent in agents}), default=0)
        for_model = min(models, 24, self._middle - self._tokens - 4)
        self._model = for_model if for_model >= min(models, _LEAST_MODEL) else 0
        summaries = max((width_of(items[node].summary or "") for node in sampled), default=0)
        self._summaries_inline = not self._model and self._middle >= 24 and summaries > 0
        # Bars give way to the summaries beside them if all of those then fit.
        beside = self._middle - summaries - 1 - (self._tokens + 2 if self._tokens else 0)
        self._short_bar = min(max(self._middle // 2, 8), 40, beside if beside >= 8 else 40)
        self._roomy = (len(agents) <= _ROOMY and len(items) == len(sampled)) or canvas.printed
        self._airy = canvas.printed or (len(agents) <= _AIRY and not canvas.short)

    def _flatten(self, items: Sequence[Phase | Agent], parent: Key) -> None:
        """Earlier iterations start folded, and so do successful phases when there is little room."""
        seen: dict[str, int] = {}
        for item in items:
            seen[item.name] = repeat = seen.get(item.name, 0) + 1
            self._items.append(item)
            self._parents.append(parent)
            self._repeats.append(repeat)
            if isinstance(item, Phase) and (children := item.iterations or item.agents):
                key = (*parent, (item.name, repeat))
                starts_folded = item is not items[-1] if parent else self._tight and item.status == "completed"
                if starts_folded != (key in self._toggled):
                    self._folded[len(self._items) - 1] = f" ▸ {len(children):,} folded"
                else:
                    self._flatten(children, key)

    def _key(self, node: int) -> Key:
        return *self._parents[node], (self._items[node].name, self._repeats[node])

    def _label(self, node: int, width: int | None = None) -> Line:
        """Its glyph, its name and its status. In too small a width, the name is what is cut."""
        item, depth = self._items[node], len(self._parents[node])
        mark, hidden = _mark(item), self._folded.get(node, "")
        word = "" if mark.word in _PLAIN and not self._canvas.printed else f" {mark.word}"
        whole = width_of(item.name)
        room = whole if width is None else max(width - 2 * depth - 2 - width_of(word + hidden), min(whole, 4))
        name = cell(item.name, min(room, whole))
        tone = "dim" if item.status in ("queued", "skipped") else "" if depth else "bold"
        padding = " " * (room - width_of(name))
        return [("  " * depth, ""), mark.lead, (name, tone), (word, mark.tone), (hidden + padding, "dim")]

    @staticmethod
    def _is_open(item: Phase | Agent) -> bool:
        return item.started is not None and item.ended is None and item.status not in (*ENDED, "queued", "unknown")

    def _until(self, now: float) -> float:
        """The time up to which durations are counted. It does not advance for a stopped or silent run."""
        return now if self._ticking else self._run.updated

    def _end(self, item: Phase | Agent, now: float) -> float | None:
        return self._until(now) if self._is_open(item) else item.ended

    def _bar(self, item: Phase | Agent, width: int, now: float) -> Line:
        end = self._end(item, now)
        span = max(self._last, self._until(now) if self._open else 0) - self._first
        if item.started is None or end is None or span <= 0 or width <= 0:
            return [(" " * max(width, 0), "")]
        start = min(int((item.started - self._first) / span * width), width - 1)
        length = min(max(round((end - item.started) / span * width), 1), width - start)
        tone = "warn" if isinstance(item, Phase) and item.trouble else marks.of_status(item.status).tone
        stretches: list[Span] = [
            (("┅" if is_wait else "━") * len(list(cells)), "warn" if is_wait else tone)
            for is_wait, cells in groupby(self._waiting_cells(item.started, end, length))
        ]
        return [("╌" * start, "faint"), *stretches, ("╌" * (width - start - length), "faint")]

    def _waiting_cells(self, start: float, end: float, cells: int) -> Iterator[bool]:
        """For each cell of a bar, whether most of its time was a wait for a person."""
        step = (end - start) / cells
        for index in range(cells):
            yield waited_between(self._waits, start + index * step, start + (index + 1) * step) > step / 2 > 0

    def _waited(self, item: Phase | Agent, now: float) -> float:
        end = self._end(item, now)
        return 0 if item.started is None or end is None else waited_between(self._waits, item.started, end)

    def _wait_line(self, node: int, now: float) -> Line:
        phase = self._items[node]
        is_waiting = self._is_open(phase) and self._waits[-1].end is None
        words = "  " * len(self._parents[node]) + f"  ┅ {'waiting' if is_waiting else 'waited'} for a person"
        tone = "warn" if is_waiting else "dim"
        return [(cell(words, self._canvas.width - 8), tone), (f" {duration(self._waited(phase, now)):>7}", tone)]

    def _columns(self, item: Phase | Agent) -> tuple[str, int, int]:
        """Its model and usage, then the widths left for a bar and for its summary."""
        usage = ""
        if isinstance(item, Agent):
            usage += cell(_model_name(item, self._model), self._model) + "  " if self._model else ""
            usage += f"{_tokens(item):>{self._tokens}}  " if self._tokens else ""
        room = self._middle - width_of(usage)
        bar = 0 if item.started is None or room < 8 else self._short_bar
        if bar and not self._summaries_inline:
            bar = min(self._middle, 60)
        bar = bar if bar <= room else 0
        return usage, bar, room - bar - 1 if bar else room

    def _line(self, node: int, own_row: bool, now: float) -> Line:
        item = self._items[node]
        usage, bar, room = self._columns(item)
        seconds = item.duration if isinstance(item, Agent) else None
        if seconds is None and item.started is not None and (end := self._end(item, now)) is not None:
            seconds = end - item.started - self._waited(item, now)
        words = (item.trouble if isinstance(item, Agent) and not self._roomy else None) or item.summary or ""
        if isinstance(item, Phase) and item.trouble:
            words = f"{item.trouble} · {words}" if words else item.trouble
        is_readable = room >= min(width_of(words), _LEAST_SUMMARY)
        return [
            *self._label(node, self._name),
            ("  ", ""),
            *(self._bar(item, bar, now) if bar else ()),
            (f" {usage}" if bar > 0 and room >= 0 else usage, "dim"),
            (cell(words if is_readable and not own_row else "", room), "dim"),
            (_cost(item).rjust(self._cost), "dim"),
            (f" {'' if seconds is None else duration(seconds):>7}", "dim"),
        ]

    def _needs_own_row(self, item: Phase | Agent) -> bool:
        """Whether its summary goes under it, for lack of room beside it."""
        if not (self._roomy and item.summary and isinstance(item, Agent)):
            return False
        is_worth_one = self._airy or item.status not in ("completed", "queued")
        return is_worth_one and width_of(item.summary) > max(self._columns(item)[2], 0)

    def _rows_under(self, node: int, agent: Agent) -> Iterator[Row]:
        lead: Line = [("  " * len(self._parents[node]) + "  ↳ ", "faint")]
        if agent.trouble and (agent.status != "completed" or self._canvas.printed):
            tone = "dim" if agent.status == "completed" else "warn"
            yield from paragraph(lead, agent.trouble, self._canvas.width, tone, limit=LONGEST_NOTE, subject=agent)
        if agent.summary and self._needs_own_row(agent):
            yield from paragraph(lead, agent.summary, self._canvas.width, "dim", limit=200, subject=agent)

    def _row(self, entry: int | Row) -> Row:
        if isinstance(entry, Row):
            return entry
        item = self._items[entry]
        return Row(partial(self._line, entry, self._needs_own_row(item)), self._key(entry), item)

    def rows(self, above: Sequence[Row] = (), unbegun: bool = True) -> Sequence[Row]:
        """The tree, after the rows `above` it. `unbegun` keeps the phases of which there is nothing to say yet."""
        entries: list[int | Row] = [*above]
        explained = 0
        for node, item in enumerate(self._items):
            if isinstance(item, Phase):
                if unbegun or item.status != "queued" or item.agents or item.summary:
                    entries.append(node)
                if self._waits and not item.iterations and self._waited(item, self._canvas.now) >= _LEAST_WAIT:
                    entries.append(Row(partial(self._wait_line, node), None, item))
                continue
            entries.append(node)
            is_troubled = item.trouble and item.status != "completed"
            if self._roomy or (is_troubled and explained < _ROOMY):
                explained += 1
                entries += self._rows_under(node, item)

        def find(key: Hashable) -> int | Row | None:
            return next((one for one in entries if (one.key if isinstance(one, Row) else self._key(one)) == key), None)

        return LazyRows(entries, self._row, find)


def _mark(item: Phase | Agent) -> marks.Mark:
    mark = marks.of_status(item.status)
    if isinstance(item, Phase):
        return mark._replace(glyph="!", tone="warn") if item.trouble else mark
    if not (item.struggle or item.trouble):
        return mark
    mark = mark._replace(word=item.struggle or mark.word)
    return mark._replace(glyph="↻", tone="warn") if item.status in ("running", "queued") else mark


def _cost(item: Phase | Agent) -> str:
    """With the gap before it."""
    return f" {text}" if (text := cost_of_part(item).text) else ""


def _model_name(agent: Agent, room: int) -> str:
    """Shortens a name such as "router/maker/model" from its start, since its end says the most."""
    name = agent.model or ""
    return name if width_of(name) <= room else name.rpartition("/")[2]


def _tokens(agent: Agent) -> str:
    if agent.tokens is None:
        return ""
    return count(agent.tokens) + ("" if agent.token_limit is None else f"/{count(agent.token_limit)}")
