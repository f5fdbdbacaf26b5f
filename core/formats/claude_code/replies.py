"""Counts each reply of a model once, although its lines repeat and other transcripts may hold copies of them.

A fork or a side question may copy any reply, with no mark, and that shows only when two files are compared. So a
transcript keeps a digest and the counts of each reply.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from ...domain.spend.costs import tier_of
from ..base import member
from ..conversations.counting import Counts, added, input_of, quarter_hour, tokens_in
from ..conversations.state import Document
from .packed_replies import BLOCK, COUNTS, DIGEST, PRICING, TURN, PackedReplies, Reply, blocks_in, digests_in, sum_of

if TYPE_CHECKING:
    from .lines import Line, Message, Usage

_RECENT = 16  # replies whose lines may still be coming, since those of sub-agents can interleave
_MOST_ROOTS = 50
_PRIME = 201_847_563_913_223  # of 48 bits
_USUAL = (None, "", "standard", "global", "not_available")  # speeds and regions that change no price

_Recent = tuple[int, int, str | None, "Usage"]  # its digest and turn, and the stop reason and usage of its last line


def counts_of(usage: "Usage") -> Counts:
    written = usage.cache_creation_input_tokens or 0
    for_an_hour = usage.cache_creation.ephemeral_1h_input_tokens if usage.cache_creation else 0
    searches = usage.server_tool_use.web_search_requests if usage.server_tool_use else 0
    return (
        usage.input_tokens or 0,
        usage.output_tokens or 0,
        usage.cache_read_input_tokens or 0,
        written,
        min(for_an_hour, written) if for_an_hour else 0,
        searches or 0,
    )


def id_digest(text: str) -> int:
    """History stores these, so the recipe must not change. A remainder takes a quarter of the time of a hash."""
    return int.from_bytes(text.encode("utf-8", "replace")) % _PRIME


def _is_same_reply(earlier: _Recent, line: "Line", usage: "Usage", turn: int) -> bool:
    """Whether a line with no request id continues that reply. A gateway may give all its replies one id."""
    _, its_turn, its_stop_reason, its_usage = earlier
    if its_turn != turn or line.apiBlockIndex == 0:
        return False
    was_final = its_stop_reason is not None or (its_usage.output_tokens or 0) > 1
    return not was_final or input_of(counts_of(its_usage)) in (0, input_of(counts_of(usage)))


class Replies:
    def __init__(self) -> None:
        self._packed = PackedReplies()
        self._replies: dict[int, Reply] = {}  # those that came after the packed ones
        # Numbers each distinct key, which is the fields of Pricing and then the conversation that paid.
        self._pricings: dict[tuple[Any, ...], int] = {}
        self._recent: dict[tuple[str | None, str | None], _Recent] = {}  # by the ids of a message and its request
        # The first reply of each history, with which any copy of that history begins, and the conversation that paid.
        self._roots: list[tuple[int, str | None]] = []
        self._at_root = True
        self._payer: str | None = None

    def __len__(self) -> int:
        return len(self._packed) + len(self._replies)

    def __getstate__(self) -> object:
        self._pack_old()
        return super().__getstate__()

    def _pack_old(self) -> None:
        """Packs whole blocks, and leaves at least one block's worth, which later lines may still change."""
        if len(self._replies) >= 2 * BLOCK:
            replies = list(self._replies.values())
            end = (len(replies) // BLOCK - 1) * BLOCK
            self._packed.add(replies[:end], list(self._pricings))
            self._replies = {reply[DIGEST]: reply for reply in replies[end:]}

    def _unpack(self) -> None:
        old = chain.from_iterable(blocks_in(self._packed.document()))
        self._replies = {reply[DIGEST]: reply for reply in old} | self._replies
        self._packed = PackedReplies()

    @property
    def tokens(self) -> int:
        return sum(tokens_in(reply[COUNTS:]) for reply in chain(self._packed.sums, self._replies.values()))

    def begin_history(self) -> None:
        """The next reply does not follow from the earlier ones, as after a compaction."""
        self._at_root = True

    def take_block(self, line: "Line", message: "Message", usage: "Usage", time: str | None, turn: int) -> int | None:
        """Each block of a reply is a line, which repeats its usage so far. Returns its tokens, if they are news."""
        name = message.id, line.requestId
        earlier = self._recent.get(name)
        if earlier and (line.requestId or _is_same_reply(earlier, line, usage, turn)):
            if usage == earlier[-1]:
                return None
            digest = earlier[0]
        else:
            digest = id_digest(f"{line.uuid or (line.requestId, time, usage)} {message.id}")
        if message.id:
            self._recent[name] = digest, turn, message.stop_reason, usage
            if len(self._recent) > _RECENT:
                del self._recent[next(iter(self._recent))]
        return self._take(digest, line, message.model, usage, time, turn)

    def take_call(self, line: "Line", id: object, model: str | None, usage: "Usage", time: str | None) -> None:
        """A request outside the conversation's turns, such as for a compaction."""
        self._take(id_digest(str(id or line.uuid or len(self))), line, model, usage, time, 0)

    def take_unrecorded(self, cause: object, model: str | None, time: str | None, turn: int, searches: int = 0) -> None:
        """A model has used tokens that no transcript records. The `cause` tells this from other such occasions."""
        pricing = model, quarter_hour(time), 0, "", "", False, self._payer
        self._keep(id_digest(f"{cause} {time}"), pricing, turn, (0, 0, 0, 0, 0, searches))

    def _take(self, digest: int, line: "Line", model: str | None, usage: "Usage", time: str | None, turn: int) -> int:
        """Returns the reply's tokens."""
        # Old versions copy a line with its `sessionId`. That of a sub-agent changes if it outlives a /clear.
        if line.requestSessionId:
            payer = line.requestSessionId
        elif line.forkedFrom and (origin := str(member(line.forkedFrom, "sessionId"))):
            payer = origin
        else:
            payer = None if line.isSidechain else line.sessionId
        if self._at_root or payer != self._payer:
            self._at_root, self._payer = False, payer
            self._roots.append((digest, payer))
            del self._roots[1:-_MOST_ROOTS]
        mode = "" if usage.speed in _USUAL else str(usage.speed)[:30]
        region = "" if usage.inference_geo in _USUAL else str(usage.inference_geo)[:30]
        at, counts = quarter_hour(time), counts_of(usage)
        length = input_of(counts)
        self._keep(digest, (model, at, tier_of(length) + 1, mode, region, True, payer), turn, counts)
        if usage.iterations:  # an advisor is outside the reply's own counts, and never in fast mode
            advisors = (step for step in usage.iterations if step.type == "advisor_message")
            for number, advisor in enumerate(advisors, 1):
                advice = counts_of(advisor)
                pricing = advisor.model, at, tier_of(input_of(advice)) + 1, "", region, True, payer
                self._keep(id_digest(f"{digest} advisor {number}"), pricing, turn, advice)
        return length + counts[1]

    def _keep(self, digest: int, pricing: tuple[Any, ...], turn: int, counts: Counts) -> None:
        """The last line about a reply counts. If it is a repeat, the reply stays in the turn that it was in."""
        if self._packed.blocks and (len(self._replies) > 4 * BLOCK or self._packed.may_have(digest)):
            self._unpack()  # for a repeat, or for a long read, in which searching the bytes each time would be slow
        if digest in self._replies:
            turn = self._replies[digest][TURN]
        self._replies[digest] = digest, self._pricings.setdefault(pricing, len(self._pricings)), turn, *counts

    def document(self, id: str) -> Document:
        self._pack_old()
        pricings, last_payers = list(self._pricings), dict(self._roots)
        own_roots = [root for root, _ in self._roots if last_payers[root] in (id, None)]
        payers = [payer for *_, payer in pricings if payer not in (id, None)]
        return {
            "pricings": pricings,
            "packed_replies": self._packed.document(),
            "replies": list(self._replies.values()),
            "roots": own_roots,
            "forked_from": payers[-1] if payers else None,
        }


def _replies_of(document: Document) -> Iterator[Reply]:
    return chain(chain.from_iterable(blocks_in(document["packed_replies"])), document["replies"])


def digests_of(document: Document) -> Iterator[int]:
    return chain(digests_in(document["packed_replies"]), map(itemgetter(DIGEST), document["replies"]))


def _is_marked_as_copy(document: Document) -> list[bool]:
    """For each of the document's pricings, whether another conversation paid for the replies that have it."""
    return [payer not in (document["id"], None) for *_, payer in document["pricings"]]


def unmarked_replies(document: Document) -> Iterable[int]:
    """The digests of the document's replies that are not marked as copies."""
    is_copy = _is_marked_as_copy(document)
    if not any(is_copy):
        return digests_of(document)
    return [reply[DIGEST] for reply in _replies_of(document) if not is_copy[reply[PRICING]]]


def _seniority(document: Document) -> tuple[str, list[str]]:
    return document["opened"] or "", [turn["started"] or "" for turn in document["turns"]]


def _tie_breaker(document: Document) -> tuple[list[float], str]:
    return [document["pricings"][reply[PRICING]][1] or 0 for reply in _replies_of(document)], document["id"]


def _is_senior(ours: Sequence[Document], theirs: Sequence[Document]) -> bool:
    """Takes the files of two conversations that share replies with no mark. The senior one is taken for the origin."""
    our_rank, their_rank = min(map(_seniority, ours)), min(map(_seniority, theirs))
    if our_rank != their_rank:
        return our_rank < their_rank
    first = min((one for one in (*ours, *theirs) if _seniority(one) == our_rank), key=_tie_breaker)
    return first["id"] == ours[0]["id"]


def counted_elsewhere(own: Sequence[Document], relatives: Sequence[Document]) -> set[int]:
    """The digests of the replies that other conversations count, although this one may have them too."""
    if not own or not relatives:
        return set()
    digests = {digest for gone in relatives for digest in gone.get("counted", ())}
    by_id: dict[str, list[Document]] = {}
    for relative in relatives:
        if "replies" in relative:
            by_id.setdefault(relative["id"], []).append(relative)
    for files in by_id.values():
        if _is_senior(files, own):
            digests.update(*map(unmarked_replies, files))
    return digests


def _blocks_to_count(document: Document, elsewhere: set[int], seen: set[int]) -> Iterator[Sequence[Reply]]:
    """All its replies in order, a few at a time. The packed ones come as their sums, unless some must be left out."""
    packed = document["packed_replies"]
    if any(left_out and not left_out.isdisjoint(digests_in(packed)) for left_out in (elsewhere, seen)):
        yield from blocks_in(packed)
    else:
        yield packed["sums"]
    yield document["replies"]


def counted(document: Document, elsewhere: set[int], seen: set[int]) -> Document:
    """Returns the document with what it and each turn `spent`, and the tokens that it `copied` from an origin.

    It leaves out the replies that are counted `elsewhere`, or were `seen` in another of the conversation's files.
    """
    is_copy = _is_marked_as_copy(document)
    by_turn: dict[tuple[int, int], Counts] = {}  # and by pricing
    copied, replayed_turns = 0, set[int]()
    for block in _blocks_to_count(document, elsewhere, seen):
        own: dict[tuple[int, int], list[Reply]] = {}
        for reply in block:
            digest, pricing, turn, fresh, output, read, written, _, _ = reply
            if digest in seen:
                replayed_turns.add(turn)
            elif is_copy[pricing] or digest in elsewhere:
                copied += fresh + output + read + written
            else:
                own.setdefault((turn, pricing), []).append(reply)
        for key, replies in own.items():
            by_turn[key] = added(by_turn[key], sum_of(replies)) if key in by_turn else sum_of(replies)
    by_pricing: dict[int, Counts] = {}
    spent_in: dict[int, list[tuple[Any, Counts]]] = {}
    for (turn, pricing), counts in by_turn.items():
        by_pricing[pricing] = added(by_pricing[pricing], counts) if pricing in by_pricing else counts
        spent_in.setdefault(turn, []).append((document["pricings"][pricing][:-1], counts))
    turns = [turn | {"spent": spent_in.get(turn["number"], [])} for turn in document["turns"]]
    if "agent" in document:  # the history that it was given is not its work
        turns = [turn for turn in turns if turn["spent"] or turn["number"] not in replayed_turns]
    spent = [(document["pricings"][pricing][:-1], counts) for pricing, counts in by_pricing.items()]
    return document | {"turns": turns, "spent": [*document["spent"], *spent], "copied": copied}
