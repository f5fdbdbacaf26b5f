"""Checks the documents that a setup names against their schemas."""

from dataclasses import replace

from ..sources.feeds.feed_set import FeedSet
from ..sources.files.validation import Validation, validate
from .setup import Setup


def validate_setup(setup: Setup) -> Validation:
    """The config's feeds are no part of the named paths, so they have no say in the verdict on them."""
    formats = {name: replace(table, follow=False) for name, table in setup.config.formats.items()}
    setup = replace(setup, config=replace(setup.config, feed=[], formats=formats))
    hosts = setup.host_sources()
    for host in hosts.values():
        host.connect("validate")
    feeds = FeedSet(setup.feeds)
    feeds.call_once()
    valid, problems, warnings = validate(setup.roots)
    problems += feeds.problems()
    for host in hosts.values():
        more_valid, more_problems, more_warnings = host.validate()
        valid, problems, warnings = valid + more_valid, problems + more_problems, warnings + more_warnings
    return Validation(valid, problems, warnings)
