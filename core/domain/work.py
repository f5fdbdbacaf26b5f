"""What a coding agent did: its answer, the files that it changed and the commands that failed.

It is plain data, which is read on demand and is no part of a Run.
"""

from collections.abc import Sequence
from typing import NamedTuple

from .waits import Wait

SHELL_CHANGES_UNKNOWN = "not counting changes made by shell commands"


class ChangedFile(NamedTuple):
    path: str
    added: int  # lines
    removed: int
    diff: str  # with its `---` and `+++` lines, and the hunks of each edit in turn
    moved_from: str | None = None  # the path that it had before


class FailedCommand(NamedTuple):
    command: str
    output: str  # its end, from the last time that it failed
    exit_code: int | None = None
    times: int = 1
    passed_later: bool = False


class Work(NamedTuple):
    answer: str | None = None  # its last reply
    files: Sequence[ChangedFile] = ()  # in the order in which they were first changed
    failed_commands: Sequence[FailedCommand] = ()  # the latest first
    waits: Sequence[Wait] = ()  # for the answers to its questions
    troubles: Sequence[str] = ()  # why some of it could not be read
    is_read: bool = True  # else its transcripts are long, and this says nothing yet: ask again
