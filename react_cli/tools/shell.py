"""Split a shell line into its commands, and say when there may be more to it than they show."""

import os
import re
import shlex
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Node

Command = tuple[str, ...]  # its words, unquoted
_MOST_CHARS = 20_000
# Only what is known to be plain passes, so a construct that we forgot is a doubt.
_JOINERS = {"program", "list", "pipeline", ";", "&", "&&", "||", "|"}
_WORD_PARTS = {"command", "command_name", "concatenation", "string"}
_LEAVES = {"word", "number", "string_content", "raw_string", '"'}
# The parser and the shell do not always agree on these.
_ODD = re.compile(r"[^\S \t\n]|[\x00-\x08\x0b-\x1f\x7f]|\\\n|\\$|(?:^|\s)\\\s")
_QUOTED = re.compile(r"""\\.|'[^']*'|"(?:[^"\\$`]|\\[^$`])*\"""", re.DOTALL)
_SPECIAL = re.compile(r"""[$`<>(){}!;&|\n'"]|(?:^|\s)#""")


class Line(NamedTuple):
    commands: list[Command]
    doubt: str = ""  # why they may not be all that it does


def split(line: str) -> Line:
    if len(line) > _MOST_CHARS:
        return Line([], "a great length")
    from tree_sitter import Language, Parser
    from tree_sitter_bash import language

    source = line.encode(errors="replace")
    root = Parser(Language(language())).parse(source).root_node
    # Windows runs the line with cmd.exe, whose syntax is another.
    is_odd = root.has_error or os.name == "nt" or _ODD.search(line) is not None
    commands, doubts, unread = [], [], bytearray(source)
    for node in _nodes(root):
        text = source[node.start_byte : node.end_byte].decode(errors="replace")
        if node.type == "command":
            words = _words(text)
            commands += [words] if words else []
            is_odd |= not words or not _is_literal(text, words[0])
        elif "redirect" in node.type:
            doubts.append("a redirection")
        elif "substitution" in node.type or "expansion" in node.type:
            doubts.append("a substitution")
        elif node.type == "comment":
            is_odd |= source[: node.start_byte][-1:] not in b" \t\n"
        else:
            is_odd |= node.type not in _JOINERS | _WORD_PARTS | _LEAVES
        if node.type in ("command", "comment") or not node.child_count:
            unread[node.start_byte : node.end_byte] = b" " * (node.end_byte - node.start_byte)
    if is_odd or unread.strip() or not commands:
        doubts.append("syntax that is not a plain list of commands")
    return Line(commands, doubts[0] if doubts else "")


def _nodes(root: "Node") -> Iterator["Node"]:
    unseen = [root]
    while unseen:
        yield (node := unseen.pop())
        unseen += reversed(node.children)


def _words(text: str) -> Command:
    try:
        return tuple(shlex.split(text))
    except ValueError:
        return ()


def _is_literal(text: str, program: str) -> bool:
    """Whether the shell will take the words as they stand, but for file names' wildcards."""
    return not _SPECIAL.search(_QUOTED.sub("_", text)) and not re.search(r"[*?\[=]", program)
