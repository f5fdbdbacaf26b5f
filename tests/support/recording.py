"""Records the demo's story as one animated SVG, on a fixed clock. `make recording` writes it."""

import asyncio
import re
import tempfile
from collections import defaultdict
from itertools import accumulate
from pathlib import Path
from unittest import mock
from xml.etree import ElementTree

from layout import ROOT
from scenes import picture_at_rest, same_anywhere
from telling import told

FILE = ROOT / "docs" / "demo.svg"
SIZE = (120, 36)
SVG = "{http://www.w3.org/2000/svg}"
ElementTree.register_namespace("", SVG.strip("{}"))


async def record(home):
    """Returns each frame as a screenshot and the seconds for which it is shown."""
    frames = []
    async with told(home / "demo", SIZE) as demo:
        hud = demo.hud
        hud.app.notify = mock.Mock()  # a toast leaves by the real clock, so it would be in other frames each time

        async def keep(seconds):
            frames.append((await picture_at_rest(hud), seconds))

        async def press(keys, shows, seconds):
            await hud.press(*keys)
            await hud.sees(shows)
            await keep(seconds)

        for _ in range(4):
            await demo.pass_time(2)
            await keep(1)
        await demo.pass_time(1)
        await press([], "asks for something risky", 3)
        await press(["n"], "It would delete files", 3)
        await press(["a"], "Nothing is sent", 3.5)
        await demo.answer()
        await press([], "You approved it", 2)
        await demo.pass_time(3)
        await press([], "Changed 2 files", 3)
        await press(["tab", "tab"], "It changed these files", 2)
        await press(["enter"], "def cents_off", 3.5)
        await press(["escape"], "To find an old run", 2.5)
        await press(["/", *"has:voucher"], "Autumn sale", 1.5)
        await press(["enter"], "Found, though", 4)
        await hud.press("escape")
        for tab in "346":
            await press([tab], "That's all", 2.5)
    return frames


def _cells_of(screenshot):
    """The group of a screenshot that holds the terminal's cells."""
    return next(group for group in screenshot.iter(f"{SVG}g") if "clip-terminal" in group.get("clip-path", ""))


def _shapes(picture, styles):
    """Each background and piece of text, with a class that means the same in every frame."""
    rules = dict(re.findall(r"\.(terminal-\d+-r\d+) \{ (.*?) \}", picture))
    for shape in _cells_of(ElementTree.fromstring(picture)).iter():
        given = {name: value for name, value in shape.items() if name not in ("clip-path", "shape-rendering")}
        if shape.tag == f"{SVG}rect":
            yield "rect", tuple(given.items()), None
        elif shape.tag == f"{SVG}text" and shape.text.strip():
            given["class"] = styles.setdefault(rules[given["class"]], f"s{len(styles)}")
            text = shape.text.replace(str(Path.home()), "~")  # the scratch folder has another name each time
            given["textLength"] = f"{float(given['textLength']) * len(text) / len(shape.text):g}"
            yield "text", tuple(given.items()), text


def animated(frames):
    """Draws each shape once, and shows it during the frames that have it. It needs no script, so GitHub plays it."""
    styles, frames_of = {}, defaultdict(set)
    for number, (picture, _) in enumerate(frames):
        for shape in _shapes(picture, styles):
            frames_of[shape].add(number)
    *starts, length = accumulate((seconds for _, seconds in frames), initial=0)

    root = ElementTree.fromstring(frames[0][0])
    cells = _cells_of(root)
    text_class = cells.find(f"{SVG}g").get("class")
    cells[:] = []
    cells.set("class", text_class)
    ElementTree.SubElement(root, f"{SVG}style").text = "rect{shape-rendering:crispEdges}" + "".join(
        f".{name}{{{rule}}}" for rule, name in styles.items()
    )
    groups = {}
    for (tag, given, text), numbers in sorted(frames_of.items(), key=lambda item: item[0][0]):  # backgrounds first
        if (key := (tag, frozenset(numbers))) not in groups:
            shown = ["inline" if number in numbers else "none" for number in range(len(frames))]
            changes = [number for number in range(len(frames)) if not number or shown[number] != shown[number - 1]]
            groups[key] = ElementTree.SubElement(cells, f"{SVG}g", display=shown[0])
            timing = {
                "values": ";".join(shown[number] for number in changes),
                "keyTimes": ";".join(f"{starts[number] / length:.4f}" for number in changes),
                "dur": f"{length:g}s",
            }
            loop = {"attributeName": "display", "calcMode": "discrete", "repeatCount": "indefinite"}
            ElementTree.SubElement(groups[key], f"{SVG}animate", timing | loop)
        ElementTree.SubElement(groups[key], SVG + tag, dict(given)).text = text
    return ElementTree.tostring(root, encoding="unicode")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, same_anywhere(scratch):
        FILE.write_text(animated(asyncio.run(record(Path(scratch)))), encoding="utf-8")
