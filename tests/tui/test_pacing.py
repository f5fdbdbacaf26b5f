"""How often changed runs are redrawn while the cursor moves."""

from runhud.tui.pacing import Pacer


class Bench:
    """A clock, a timer, and the moments at which a redraw came."""

    def __init__(self):
        self.now, self.timers, self.drawn = 0.0, [], []
        self.pacer = Pacer(self, lambda: self.drawn.append(self.now), lambda: self.now)

    def set_timer(self, wait, then):
        self.timers.append((self.now + wait, then))

    def live(self, eighths, moving=False, changing=False):
        for _ in range(eighths):
            self.now += 1 / 8
            if moving:
                self.pacer.note_move()
            if changing:
                self.pacer.ask()
            assert len(self.timers) <= 1
            if self.timers and self.timers[0][0] <= self.now:
                self.timers.pop()[1]()


def test_with_a_still_cursor_each_change_shows_at_once():
    bench = Bench()
    bench.live(3, changing=True)
    assert bench.drawn == [0.125, 0.25, 0.375]


def test_changes_show_every_two_seconds_while_it_moves_and_the_last_when_it_stops():
    bench = Bench()
    bench.live(40, moving=True, changing=True)
    bench.live(40)
    assert bench.drawn == [0.125, 2.125, 4.125, 5.25]
