"""Says where a run is, so that a decision or a dismissal holds for it under any name, and for no other project's."""

import os
from collections.abc import Mapping, Sequence

from ..domain.decisions import Site
from ..domain.run import RunKey
from ..domain.summary import Summary
from ..system import disk
from ..system.files import is_within
from ..text import path_text


class Sites:
    """Compares the sites of decisions with what this runhud watches. It reads the disk."""

    def __init__(self, paths: Sequence[str], feeds: Mapping[str, str]) -> None:
        """`feeds` maps each feed's folder to the digest of its command."""
        self._paths, self._roots, self._feeds = paths, [*paths, *feeds], feeds

    def real(self, path: str) -> str:
        """Resolves links. A feed's output is named by its command, so that renaming the feed does not move it."""
        for folder, digest in self._feeds.items():
            if is_within(path, [folder]):
                return f"feed:{digest}{path[len(folder) :]}"
        return path_text(disk.real(path))

    def files_of(self, summary: Summary) -> list[str]:
        """The real files that hold the run's versions."""
        return list(self._real_files(summary).values())

    def _real_files(self, summary: Summary) -> dict[str, str]:
        """By the paths of the run's versions. They share one helper thread, since starting one is most of the cost."""
        paths = [version.location.path for version in summary.versions]
        return disk.run(lambda: {path: self.real(path) for path in paths})

    def watched_path_of(self, summary: Summary) -> str | None:
        """The path, among those that the user named, under which the run lies."""
        return next((path for path in self._paths if is_within(summary.location.path, [path])), None)

    def is_from_feed(self, summary: Summary) -> bool:
        """Whether runhud can ask the producer how the run stands now. A saved file may be out of date."""
        return is_within(summary.location.path, [*self._feeds])

    def of(self, summary: Summary, destination: Sequence[str]) -> Site:
        file, watched = self.real(summary.location.path), [self.real(root) for root in self._roots]
        if not is_within(file, watched):  # a link inside a watched folder leads to it
            watched.append(os.path.dirname(file))
        return Site(file, watched, destination)

    def was_watched_from(self, site: Site, summary: Summary) -> bool:
        """Whether the runhud that made a decision was watching any file of this run."""
        return any(is_within(file, site.watched) for file in self.files_of(summary))

    def is_same_folder(self, key: RunKey, other: RunKey) -> bool:
        """For keys whose scope is a folder, to which a link may give a second name."""
        return key.scope == other.scope or self.real(key.scope) == self.real(other.scope)

    def versions_seen_from(self, site: Site, summary: Summary) -> Sequence[Summary]:
        """The versions of a run that both runhuds can see. There are none unless this one sees the decided file."""
        files = self._real_files(summary)
        scanned = [os.path.dirname(real) for path, real in files.items() if path not in self._roots]
        if not is_within(site.file, map(self.real, self._roots)) and os.path.dirname(site.file) not in scanned:
            return ()
        return [version for version in summary.versions if is_within(files[version.location.path], site.watched)]
