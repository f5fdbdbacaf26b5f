"""Draws a request's risks. Where there are none it draws nothing, since that does not make a request safe."""

from collections.abc import Iterator, Sequence

from ...core.domain.risks import Risk
from ...core.domain.summary import GateSummary
from ..text.lines import Row, Span, Tone, fixed, width_of

_LONGEST_TOOL = 20  # characters of a request's words that may stand before its risky part, and add nothing to it


def _on_one_line(text: str) -> str:
    return " ".join(text.split())


def what_spans(gate: GateSummary, tone: Tone) -> list[Span]:
    """What a gate asks, for a row that may be cut: its gravest risk comes first."""
    if not gate.risks:
        return [(gate.what, tone)]
    kind, text = gate.risks[0].words, _on_one_line(gate.risks[0].text)
    spans: list[Span] = [(f"{kind}: ", "bad"), (text, "removed")]
    if others := dict.fromkeys(risk.words for risk in gate.risks if risk.words != kind):
        spans.append((f" + {', '.join(others)}", "bad"))
    tool, _, subject = gate.what.partition(": ")
    is_all_said = subject == text and len(tool) <= _LONGEST_TOOL
    return [*spans, (" · ", "dim"), (tool if is_all_said else gate.what, "dim")]


def only_once_words(gate: GateSummary, approve_key: str) -> str:
    """Why a request cannot be allowed from now on."""
    why = f", since it has a risk ({gate.risks[0].words})" if gate.risks else ""
    return f"This request can be approved only once{why}. Press {approve_key}."


def risk_rows(risks: Sequence[Risk]) -> Iterator[Row]:
    column = max((width_of(risk.words) for risk in risks), default=0)
    for risk in risks:
        yield fixed((f"! {risk.words:{column}}  ", "bad"), (_on_one_line(risk.text), "removed"))
