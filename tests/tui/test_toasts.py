"""A toast goes when its time is up or it is clicked, and leaves the dashboard as it was."""

import sys

import pyte
from driver import Program, environment
from textual import events
from waiting import until

# Textual's fault needs a widget's size to be read between a scroll and the next layout. Here that always happens.
UNLUCKY = """
from runhud.cli.main import main
from textual._compositor import Compositor
from textual.app import App

def reflow(compositor, *arguments, real=Compositor.reflow):
    compositor._full_map_invalidated = True
    compositor.full_map
    return real(compositor, *arguments)

def notify_briefly(app, message, real=App.notify, **options):
    real(app, message, **options | {"timeout": 1.5})

Compositor.reflow, App.notify = reflow, notify_briefly
main()
"""


def test_a_toast_leaves_no_trace(runs, home):
    with Program([sys.executable, "-c", UNLUCKY, runs], environment(home)) as program:

        def shown():
            program.idle(0.2)
            screen = pyte.Screen(*program.size)
            pyte.ByteStream(screen).feed(bytes(program.output))
            return "".join(screen.display)

        program.await_output("Waiting for runs")
        program.type("r")
        program.await_output("Rescanning")
        until(lambda: "Rescanning" not in shown())


async def test_a_click_on_a_toast_that_has_just_gone_does_no_harm(dashboard):
    async with dashboard() as hud:
        await hud.press("r")
        await hud.sees("Rescanning")
        x, y = hud.place_of("Rescanning")
        with hud.app.batch_update():  # it stays painted meanwhile
            await hud.app.screen.query("ToastHolder").remove()
            await hud.app.on_event(events.MouseDown(None, x, y, 0, 0, 1, False, False, False))
            await hud.app.on_event(events.MouseUp(None, x, y, 0, 0, 1, False, False, False))
        await hud.press("?")
        await hud.sees("Help")


def test_a_toast_that_expires_while_it_is_made_does_not_freeze_the_dashboard(runs, home):
    always_just_expired = """
from textual.notifications import Notification
from runhud.cli.main import main
Notification.has_expired, Notification.time_left = False, -0.001
main()
"""
    with Program([sys.executable, "-c", always_just_expired, runs], environment(home)) as program:
        program.await_output("Waiting for runs")
        program.type("r?")
        assert program.await_output("Help")


async def test_a_timer_that_is_late_from_the_start_still_fires(dashboard):
    fired = []
    async with dashboard() as hud:
        hud.app.set_timer(1e-12, lambda: fired.append(True))
        await hud.until(lambda: fired)
