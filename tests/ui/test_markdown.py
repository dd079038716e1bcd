import io
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from react_cli.ui.markdown import MarkdownStream
from react_cli.ui.screen import make_console


def rendered(text, size, width=40):
    stream = MarkdownStream(make_console(file=(out := io.StringIO()), width=width))
    for at in range(0, len(text), size):
        stream.feed(text[at : at + size])
    stream.close()
    return out.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        "2*3*4 and 2 * 3 * 4",
        "2**3**4",
        "*.py and *.txt",
        "f(*args, **kwargs)",
        "a_b_c __init__",
        "<b>x</b> &amp; a[i]",
        "C:\\_x\\*",
        "#1 pick",
        "7. seventh",
        "```\n\tx = 1\n```",
    ],
)
def test_marks_with_meaning_are_kept(text):
    assert rendered(text, 1) == text + "\n"


def test_markdown_is_rendered():
    text = "## Title\n**bold** *it* [site](https://a.test)\n| a | b |\n|--|--|\n| `x|y` | 2 |"
    assert rendered(text, 3).split() == [
        "Title",
        "bold",
        "it",
        "site",
        "(https://a.test)",
        "a",
        "b",
        "───────",
        "x|y",
        "2",
    ]


@given(
    st.lists(
        st.sampled_from(
            [
                "word",
                "x1",
                " ",
                " ",
                "\n",
                "*",
                "**",
                "`",
                "|",
                "|--|",
                "- ",
                "# ",
                "```",
                "_",
                "[",
                "](",
                "<a>",
                "y" * 50,
            ]
        ),
        max_size=80,
    ).map("".join),
    st.integers(1, 30),
)
def test_no_letter_is_lost_or_doubled(text, size):
    assert sorted(re.findall(r"\w", rendered(text, size))) == sorted(re.findall(r"\w", text))


@pytest.mark.parametrize(
    "text",
    ["f[i]() and a[b](c)", ">= 5", "#", "* * *", "  indented", "1) one", "a*b and c*d", "**"],
)
def test_what_commonmark_would_change_is_kept(text):
    assert rendered(text, 2) == text + "\n"


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("***a*** and **b *c* d**: e", "a and b c d: e"),
        ("**Total:** 5, **`x`**", "Total: 5, x"),
        ("[**é**](https://a.test/é_(b))", "é (https://a.test/é_(b))"),
        ("[https://a.test](https://a.test)", "https://a.test"),
        ("  * one " + "two " * 9 + "end", "  • one " + "two " * 8 + "\n    two end"),
        ("  ~~~ sh x\n  # no *title*\n  ~~~", "~~~ sh x\n# no *title*\n~~~"),
    ],
)
def test_spans_items_and_fences(text, shown):
    assert rendered(text, 3) == shown + "\n"


def test_a_long_table_has_one_heading_and_a_long_block_is_whole():
    table = "| name | n |\n|--|--|\n" + "".join(f"| r{n} | 1 | spare |\n" for n in range(100))
    shown = rendered(table, 7)
    assert re.findall(r"r(\d+) +1 +spare", shown) == [str(n) for n in range(100)]
    assert shown.count("name") == 1
    code = "```py\n" + "x = [1,\t2]  # and so on\n" * 3000 + "y" * 5000 + "\n```\n"
    assert rendered(code, 50) == code
