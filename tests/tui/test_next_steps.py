"""A run says which key to press next, and a gate has one command: short at a glance, and whole where it counts."""

import pytest
from runhud.view.text.hints import hint_rows
from runhud.view.text.ids import short_ids
from runhud.view.text.lines import Canvas
from synthetic import approval, approval_id, asking, cohorte, run_id, write


@pytest.mark.parametrize(
    ("text", "width", "shown"),
    [
        ("go run_0123456789abcdef0123456789abcdef", 80, "go run_012345…abcdef"),
        ("go run_0123456789abcdef0123456789abcdef", 14, "go run_01…cdef"),
        ("go --a-long-option-that-is-no-id /tmp/0123456789abcdef0123456789", 20, None),
    ],
)
def test_only_ids_are_shortened(text, width, shown):
    assert short_ids(text, width) == (shown or text)


async def test_a_gate_has_one_short_command_which_is_whole_when_copied_or_confirmed(runs, dashboard, decider):
    write(runs / "a.json", cohorte(gates=[approval(1)]))
    whole = f"producer approve {run_id(1)} {approval_id(1)}"
    async with dashboard((120, 36)) as hud:
        await hud.press("2")
        await hud.sees("$ producer approve run_", "Press a to approve, or c to copy")
        assert hud.line("$ producer").count("…") == 2 and "cohorte approve" not in hud.text
        await hud.press("a")
        await hud.sees(whole)
        await hud.press("escape", "c")
        await hud.until(lambda: hud.app.clipboard.endswith(whole))


@pytest.mark.parametrize(
    ("read_only", "how"), [(False, "(press F2 to approve, d to deny)"), (True, "(press c to copy the command")]
)
async def test_the_next_step_names_the_keys_that_work(runs, dashboard, decider, configure, read_only, how):
    configure('[keys]\napprove = "f2"')
    write(runs / "a.json", asking())
    async with dashboard((200, 50), read_only=read_only) as hud:
        await hud.sees(f"answer its request {how}")


def test_the_shell_names_a_command_and_json_names_neither(runs, cli, decider):
    write(runs / "a.json", asking("job"))
    assert "`runhud approve`" in cli("show", "job").out
    assert cli("show", "job", "--json").json["next"] == "answer its request"


def test_a_hint_draws_its_key_as_a_key():
    (row,) = hint_rows("Press {copy} to copy.", Canvas(40, 0, 0, key_of={"copy": "F5"}.__getitem__))
    assert [text for text, tone in row.draw(0) if tone == "key"] == ["F5"]


async def test_a_command_that_runhud_cannot_run_can_still_be_copied(runs, dashboard):
    write(runs / "a.json", cohorte(gates=[approval(1)]))
    async with dashboard((200, 50)) as hud:
        await hud.sees("answer its request (press c to copy the command")
        await hud.press("2")
        await hud.sees("Press c to copy it")
