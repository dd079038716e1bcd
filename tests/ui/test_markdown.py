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
