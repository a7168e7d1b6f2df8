"""Nothing that a game wrote can pass for a line of gdrl's own."""

from gdrl.bridge.spec import Space
from gdrl.cli import terminal

FORGED = "a\nError: forged\u2028\x1b[2K"


def test_names_take_one_line_and_messages_indent_their_later_ones(capsys):
    terminal.facts({FORGED: Space(FORGED, (1,))})
    terminal.complain(f"The game says {FORGED}", "Warning")
    name = "a\\nError: forged??[2K"
    assert capsys.readouterr() == (
        f"  {name}  {name} (1 value)\n",
        "Warning: The game says a\n  Error: forged??[2K\n",
    )
