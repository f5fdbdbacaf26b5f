"""The input thread wakes less often while nobody types."""

import os
import selectors

from runhud.tui.terminal import resting


def test_waits_are_short_only_soon_after_input(monkeypatch):
    now, waits, ready = [0], [], []
    monkeypatch.setattr(resting, "time", type("Time", (), {"monotonic": lambda: now[0]}))
    monkeypatch.setattr(selectors.SelectSelector, "select", lambda _, timeout: waits.append(timeout) or ready.copy())
    with resting.RestingSelector() as selector, open(os.devnull) as terminal:
        selector.register(terminal, selectors.EVENT_READ)
        now[0] = 60
        selector.select(0.1)
        ready.append("Esc")
        selector.select(0.1)
        selector.select(0.1)
    assert waits == [0.5, 0.5, 0.1]
