"""What changed between two runs, for the screen and the shell, and as Markdown."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from ...core.domain.attention import condition_of
from ...core.domain.evals.comparison import Change, Comparison, Shift
from ...core.domain.evals.results import Amount, CaseKey, Result
from ...core.domain.evals.series import RunGroup
from ...core.domain.spend.costs import total_cost
from ...core.domain.usual import seconds_so_far
from ...core.session.comparing import Compared
from ...core.text import age, count, duration, money, plural
from ..text import marks
from ..text.facts import fact_rows
from ..text.ids import short_ids
from ..text.lines import (
    BLANK,
    LONGEST_NOTE,
    Canvas,
    LazyRows,
    Line,
    Row,
    Span,
    cell,
    fixed,
    paragraph,
    separated,
    width_of,
)
from ..text.markdown import literal

LEADS: dict[Shift, Span] = {
    "regression": ("▼ ", "bad"),
    "fix": ("▲ ", "good"),
    "came": ("+ ", "busy"),
    "went": ("− ", "dim"),
    "changed": ("~ ", "busy"),
}
_WRAPPED = 100  # changes of one kind whose reasons may take more than a line each
_IN_MARKDOWN = 100  # changes under one title; a pull request's comment has a size limit


def _title(shift: Shift, number: int) -> str:
    if shift == "fix":
        return "1 fix" if number == 1 else f"{number:,} fixes"
    return plural(number, "regression" if shift == "regression" else "other change")


def _sections(comparison: Comparison) -> Iterator[tuple[str, Sequence[Change]]]:
    """Regressions, fixes and all other changes, each with its title, if there are any."""
    changes = comparison.changes
    others = [*changes["came"], *changes["went"], *changes["changed"]]
    for found in (changes["regression"], changes["fix"], others):
        if found:
            yield _title(found[0].shift, len(found)), found


def _state(result: Result, counted: bool, quoted: Callable[[str], str]) -> str:
    if result.figure is not None:
        return f"{count(result.figure)}×"
    if result.grade is not None and not result.score.scored:
        return quoted(result.grade)
    if result.grade is not None:
        return f"{result.score} and {quoted(result.grade)}"
    if result.score.scored and (counted or result.score.scored > 1):
        return str(result.score)
    return "failed" if result.failed else "passed" if result.score.scored else "no result"


def _movement(change: Change, quoted: Callable[[str], str] = str) -> str:
    """Such as `3/3 → 1/3`, `fired 2× → 0×` or `passed → failed`. Only a grade is a document's text."""
    counted = change.case_key.candidate is not None
    was, now = (_state(side, counted, quoted) if side else None for side in (change.before, change.after))
    if was and now:
        verb = "" if change.sides[1].figure is None else "fired "
        return f"{verb}{was} → {now}" if was != now else ""
    if not change.after:
        return "gone"
    return "new" if now in ("passed", "no result") else f"new, {now}"


def _qualifier(change: Change) -> str:
    return " · ".join(filter(None, (change.case_key.candidate, change.case_key.group)))


def _reasons(change: Change) -> Iterator[tuple[Span, str]]:
    """What came and what went inside a case, each with its label."""
    was, now = change.sides
    no_longer: Span = ("✓ " if change.case_key.candidate else "no longer: ", "good")  # a cell's reasons name checks
    pairs: list[tuple[Span, Sequence[str], Sequence[str]]] = [
        (("✗ ", "bad"), now.reasons if change.shift != "changed" else (), was.reasons),
        (("✗ ", "bad"), now.failures, was.failures),
        (no_longer, was.reasons if change.shift == "fix" else (), now.reasons),
        (("no longer: ", "good"), was.failures, now.failures),
        (("new warning: ", "warn"), now.warnings, was.warnings),
        (("warning gone: ", "dim"), was.warnings, now.warnings),
    ]
    for label, present, absent in pairs:
        known = set(absent)
        yield from ((label, text) for text in dict.fromkeys(present) if text not in known)


def _change_line(change: Change, width: int, _: float) -> Line:
    lead, movement = LEADS[change.shift], _movement(change)
    room = width - len(movement) - 3
    beside_name = max(room // 2, room - width_of(change.name))
    qualifier = cell(f" · {_qualifier(change)}", beside_name).rstrip() if _qualifier(change) else ""
    name = cell(change.name, min(width_of(change.name), room - width_of(qualifier)))
    return [
        lead,
        (name, ""),
        (cell(qualifier, max(min(room, 60) - width_of(name), width_of(qualifier))), "dim"),
        (f" {movement}", lead[1]),
    ]


def _change_rows(changes: Sequence[Change], canvas: Canvas) -> Iterator[Row]:
    for index, change in enumerate(changes):
        width = (
            max(canvas.width, width_of(change.name + _qualifier(change)) * 2 + 40) if canvas.printed else canvas.width
        )
        yield Row(partial(_change_line, change, width), change.case_key, change)
        reasons, one_line = list(_reasons(change)), bool(canvas.short and change.case_key.candidate)
        if one_line and reasons:  # names of checks, in a pane of a few rows
            reasons = [(reasons[0][0], ", ".join(text for label, text in reasons if label == reasons[0][0]))]
        for label, text in reasons:
            if canvas.printed or (index < _WRAPPED and not one_line):
                yield from paragraph([("  ", ""), label], text, canvas.width, "dim", limit=LONGEST_NOTE, subject=change)
            else:
                yield fixed(("  ", ""), label, (text, "dim"), subject=change)


def _amount_text(amount: Amount, written: Callable[[float], str]) -> str:
    if amount.value is None:
        return "unknown"
    return ("≥" if amount.partial else "") + ("≈" if amount.estimated else "") + written(amount.value)


def _spent(before: Amount, after: Amount, written: Callable[[float], str]) -> str:
    """`≥` is a sum to which some parts gave no figure. Such a sum has no percentage. `≈` is an estimate."""
    was, now = _amount_text(before, written), _amount_text(after, written)
    if not before.value or after.value is None or before.partial or after.partial:
        return f"{was} → {now}"
    growth = after.value / before.value - 1
    return f"{was} → {now}" + (f" ({growth:+.0%})" if 0.005 <= abs(growth) < 1_000 else "")


def _efforts(comparison: Comparison) -> dict[str, str]:
    """The change in tokens, cost and time, for those that either side knows."""
    before, after = comparison.before, comparison.after
    amounts = {
        "tokens": (before.tokens, after.tokens, count),
        "cost": (before.cost, after.cost, money),
        "time": (before.seconds, after.seconds, duration),
    }
    return {
        name: _spent(was, now, form)
        for name, (was, now, form) in amounts.items()
        if (was.value, now.value) != (None, None)
    }


def _spec_note(comparison: Comparison) -> Span | None:
    if comparison.after.spec is None or comparison.obstacle:
        return None
    if comparison.flaky:
        return "! flaky: the same spec both passed and failed", "warn"
    return ("= same spec", "dim") if comparison.before.spec == comparison.after.spec else ("~ spec changed", "busy")


def _shortfall(comparison: Comparison) -> str:
    """Follows the number of regressions with what else is wrong, as in ", but 2 failing and 1 unscored"."""
    regressed = {change.case_key for change in comparison.changes["regression"]}
    failing, unscored = len(set(comparison.failing) - regressed), len(set(comparison.unscored) - regressed)
    gone = len(comparison.changes["went"]) if comparison.after.spec is None else 0  # a spec's rows come and go
    counts = {"more failing" if regressed else "failing": failing, "unscored": unscored, "gone": gone}
    parts = [f"{number:,} {words}" for words, number in counts.items() if number]
    if not parts and not regressed and comparison.after.is_plain and comparison.after.verdict is False:
        parts = ["the run failed again" if comparison.before.verdict is False else "the run failed"]
    return f", {'with' if regressed else 'but'} {' and '.join(parts)}" if parts else ""


def _unchanged(comparison: Comparison) -> Iterator[tuple[str, Sequence[Change]]]:
    """The failing and the unscored cases that no change names, each lot with its title."""
    named: set[CaseKey] = {change.case_key for changes in comparison.changes.values() for change in changes}
    for word, keys in (("failing", comparison.failing), ("unscored", comparison.unscored)):
        results = {key: comparison.after.cases[key] for key in keys if key not in named}
        if results and not comparison.obstacle:
            yield f"{len(results):,} still {word}", [Change("changed", at, one, one) for at, one in results.items()]


def _unchanged_rows(comparison: Comparison, canvas: Canvas) -> Iterator[Row]:
    for title, cases in _unchanged(comparison):
        yield fixed((title, "bold"))
        for case in cases[:_WRAPPED]:
            lead: Span = ("✗ ", "bad") if case.sides[1].failed else ("– ", "dim")
            yield from paragraph([lead], " · ".join(filter(None, (case.name, _qualifier(case)))), canvas.width)
        if len(cases) > _WRAPPED:
            yield fixed((f"… and {len(cases) - _WRAPPED:,} more", "dim"))


def _case_rows(comparison: Comparison, canvas: Canvas) -> list[Row]:
    rows: list[Row] = []
    if comparison.obstacle:
        rows += paragraph([], f"Nothing to compare: {comparison.obstacle}.", canvas.width, "warn")
    elif not comparison.changes["regression"]:
        shortfall = _shortfall(comparison)
        rows += paragraph([], f"no regressions{shortfall}", canvas.width, "warn" if shortfall else "good")
    for title, changes in _sections(comparison):
        rows += [fixed((title, "bold")), *_change_rows(changes, canvas)]
    if note := _spec_note(comparison):
        rows += paragraph([], note[0], canvas.width, note[1])
    for new, old in comparison.stand_ins[:_WRAPPED]:
        rows += paragraph([("~ ", "busy")], f"{new} is compared with {old}", canvas.width, "dim")
    return rows


def comparison_rows(comparison: Comparison, canvas: Canvas) -> list[Row]:
    """For a pane, where the regressions must come first."""
    return [*_case_rows(comparison, canvas), *fact_rows(_efforts(comparison), canvas.width)]


def name_of(group: RunGroup) -> str:
    """Enough to tell it from the others of its series."""
    summary = group.members[0]
    if group.kind == "dry-run":
        return f"{summary.key.id} ({summary.spec_version})" if summary.spec_version else summary.key.id
    return group.title if group.kind == "campaign" or group.title == group.key.id else f"{group.title} ({group.key.id})"


def _names(compared: Compared) -> list[str]:
    """Of the run and its base, with their ids if nothing else tells them apart."""
    sides = compared.run, compared.base
    alike = name_of(compared.run) == name_of(compared.base)
    return [f"{name_of(group)} ({group.key.id})" if alike else name_of(group) for group in sides]


def _outcome(group: RunGroup) -> Span:
    if group.kind == "campaign":
        score = group.score
        if group.unfinished and score.scored:
            return f"{score} so far", "warn"
        if score.scored and score.unscored:
            return f"{score.passed}/{score.scored + score.unscored} passed", "warn"
        return f"{score} passed" if score.scored else "unscored", "good" if score.rate == 1 else "warn"
    mark = marks.of_dry_run(group.members[0]) if group.kind == "dry-run" else marks.of_status(group.members[0].status)
    return f"{mark.glyph} {mark.word}", mark.tone


def compared_rows(compared: Compared, canvas: Canvas) -> list[Row]:
    """The comparison, under a line for each of its sides."""
    names = [name if canvas.printed else short_ids(name) for name in _names(compared)]
    sides = [
        fixed(
            (label, "dim"),
            *separated(
                [
                    (name, "bold"),
                    _outcome(group),
                    (f"{age(canvas.now - group.at)} ago", "dim"),
                ]
            ),
        )
        for label, name, group in zip(("run     ", "against "), names, (compared.run, compared.base), strict=True)
    ]
    efforts = (fixed((f"{name:<8}", "dim"), (text, "")) for name, text in _efforts(compared.comparison).items())
    cases = [*_case_rows(compared.comparison, canvas), *_unchanged_rows(compared.comparison, canvas)]
    return [*sides, *efforts, BLANK, *cases]


def group_line(group: RunGroup, canvas: Canvas, now: float) -> Line:
    text, tone = _outcome(group)
    title = short_ids(name_of(group))
    if any(member.is_past for member in group.members):
        title += " (history)"
    run, *others = group.members
    now = run.own_time(now)
    seconds = None if others else seconds_so_far(run, condition_of(run, now, canvas.stale_after), now)
    figures = f" {total_cost(group.prices).text or '':>9} {'' if seconds is None else duration(seconds):>8}"
    return [
        (cell(title, canvas.width - 9 - max(len(text), 11) - len(figures)), ""),
        (f" {text:<11}", tone),
        (figures, ""),
        (f" {age(now - group.at):>3} ago", "dim"),
    ]


def choice_rows(groups: Sequence[RunGroup], canvas: Canvas) -> Sequence[Row]:
    """The runs that one can be compared with."""
    return LazyRows(
        groups,
        lambda group: Row(partial(group_line, group, canvas), group.key, group),
        lambda key: next((group for group in groups if group.key == key), None),
    )


def _markdown_items(changes: Sequence[Change]) -> Iterator[str]:
    for change in changes[:_IN_MARKDOWN]:
        name = " · ".join(literal(text) for text in (change.name, *filter(None, [_qualifier(change)])))
        yield f"- {name}" + (f": {movement}" if (movement := _movement(change, literal)) else "")
        yield from (f"  - {label}{literal(text)}" for (label, _), text in _reasons(change))
    if len(changes) > _IN_MARKDOWN:
        yield f"- and {len(changes) - _IN_MARKDOWN:,} more"


def comparison_markdown(compared: Compared) -> list[str]:
    """Its lines, for a pull request."""
    comparison, regressions = compared.comparison, compared.comparison.changes["regression"]
    verdict = _title("regression", len(regressions)) if regressions else "No regressions"
    sides = zip(_names(compared), (compared.run, compared.base), strict=True)
    run, base = (f"{literal(name)} ({_outcome(group)[0]})" for name, group in sides)
    heading = f"Nothing to compare: {comparison.obstacle}" if comparison.obstacle else verdict + _shortfall(comparison)
    lines = [f"### {heading}", ""]
    lines += [f"{run} against {base}" + (f" · {note[0][2:]}" if (note := _spec_note(comparison)) else "")]
    for new, old in comparison.stand_ins[:_IN_MARKDOWN]:
        lines += ["", f"{literal(new)} is compared with {literal(old)}"]
    for title, changes in (*_sections(comparison), *_unchanged(comparison)):
        lines += ["", *([] if title == heading else [f"**{title}**", ""]), *_markdown_items(changes)]
    if efforts := _efforts(comparison):
        lines += ["", " · ".join(f"**{name}** {figures}" for name, figures in efforts.items())]
    return lines
