"""Packs what a file said into bytes, for the cache and for the way back from another process."""

import pickle

import msgspec

from ...domain.summary import Fragment, Location
from .collectors import Flaws
from .follow import ReadPosition
from .reading import Reading
from .scan import Stamp

_NO_FLAWS = Flaws()


class Packed(msgspec.Struct, array_like=True):
    """A reading, without its file's path."""

    fragments: tuple[Fragment, ...] = ()
    flaws: bytes | None = None  # pickled, as the next is
    position: bytes | None = None
    opened: bool = True
    stamp: str = ""  # of the file when it said this, if that is sure. In decimal, since msgpack's numbers are too short

    def reading(self, path: str, position: ReadPosition | None = None) -> Reading:
        """It has only the position that it is given, since a log's may be large and is seldom needed."""
        fragments = tuple([_at(fragment, path) for fragment in self.fragments])
        return Reading(fragments, pickle.loads(self.flaws) if self.flaws else _NO_FLAWS, position, self.opened)

    def read_position(self) -> ReadPosition | None:
        return pickle.loads(self.position) if self.position else None


_encoder, _decoder = msgspec.msgpack.Encoder(), msgspec.msgpack.Decoder(Packed)


def _at(fragment: Fragment, path: str) -> Fragment:
    return msgspec.structs.replace(fragment, location=Location(path, *fragment.location[1:]))


def pack(reading: Reading, stamp: Stamp | None = None) -> bytes | None:
    """Returns None for what msgpack cannot hold, such as half of a surrogate pair or a number past 64 bits."""
    packed = Packed(
        fragments=tuple([_at(fragment, "") for fragment in reading.fragments]),
        flaws=pickle.dumps(reading.flaws) if reading.problems else None,
        position=pickle.dumps(reading.position) if reading.position else None,
        opened=reading.opened,
        stamp="" if stamp is None else str(stamp),
    )
    try:
        return _encoder.encode(packed)
    except (UnicodeError, OverflowError):
        return None


def unpack(packed: bytes) -> Packed | None:
    """Returns None if some value in it is not of its declared type."""
    try:
        return _decoder.decode(packed)
    except msgspec.ValidationError:
        return None
