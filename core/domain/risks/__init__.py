"""Finds what is dangerous in a command or a tool's input. That a request has no risk does not make it safe."""

from typing import Literal, NamedTuple, get_args

RiskKind = Literal[
    "deletes", "discards", "runs-download", "privilege", "secrets", "outside", "unsandboxed", "unreadable",
]  # fmt: skip
RISK_KINDS: tuple[RiskKind, ...] = get_args(RiskKind)  # in the order in which a request lists its risks
_WORDS: dict[RiskKind, str] = {
    "deletes": "deletes",
    "discards": "discards",
    "runs-download": "runs a download",
    "privilege": "gains privileges",
    "secrets": "touches secrets",
    "outside": "writes outside",
    "unsandboxed": "no sandbox",
    "unreadable": "cannot be checked",
}


class Risk(NamedTuple):
    kind: RiskKind
    text: str  # the part of the request that has it, as written

    @property
    def words(self) -> str:
        """Its kind, for a person to read."""
        return _WORDS[self.kind]
