"""Where our command line reads its words otherwise than Typer would."""

import math
import re
from itertools import islice
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup

PLAIN: dict[str, Any] = {
    "rich_markup_mode": None,  # loading Rich for the help would double its time
    "pretty_exceptions_enable": False,  # those show local variables, keys among them
}
# Typer loads pydantic to check any value but a plain bool, and its own flags default to None.
FLAGS_OFF = {"default_map": {"help": False, "install_completion": False, "show_completion": False}}


class AskOrChat(TyperGroup):
    """With no command, a question is asked, and anything else starts a chat."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        own = {name for option in self.get_params(ctx) for name in option.opts}
        if ctx.resilient_parsing:
            pass  # the shell is completing a word
        elif not args or (args[0].startswith("-") and args[0] not in own):
            try:
                self.commands["chat"].make_context("chat", list(args), ctx)
                args = ["chat", *args]
            except typer.TyperException:
                args = ["ask", *args]
        elif " " in args[0]:  # no command has a space in it
            args = ["ask", *args]
        return super().parse_args(ctx, args)


class Quick(TyperCommand):
    """Typer loads pydantic to check any value, which is a fifth of a question's time.

    Text needs no check and a plain number hardly any. All else, and each mistake, is left to it.
    """

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if ctx.resilient_parsing:
            return super().parse_args(ctx, args)
        given, extra, _ = self.make_parser(ctx).parse_args(list(args))
        try:
            values = {
                str(p.name): _plain_value(p, given.pop(str(p.name), None)) for p in self.params
            }
        except ValueError:
            return super().parse_args(ctx, args)
        if extra or given:  # such as --help
            return super().parse_args(ctx, args)
        ctx.params.update(values)
        return []


def _plain_value(param: Any, given: Any) -> Any:
    if given in (None, ()) and not param.required:
        return param.default
    kind = param.type_descriptor.item_type
    if given and kind in (str, bool):
        return list(given) if isinstance(given, tuple) else given
    is_number = kind in (int, float) and re.fullmatch(r"[0-9.]+", str(given))
    if is_number and (param.min or 0) <= kind(given) <= (param.max or math.inf):
        return kind(given)
    raise ValueError


class TakesText(Quick):
    """A word such as `-3+4` is text, since it has not the shape of an option."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        valued = {n for p in self.params if not getattr(p, "is_flag", True) for n in p.opts}
        options, words, rest = list[str](), list[str](), iter(args)
        for word in rest:
            if word == "--":
                words += rest
            elif re.fullmatch(r"--[\w-]+|-[A-Za-z]+", word):
                last = word if word[1] == "-" else f"-{word[-1]}"
                options += [word, *islice(rest, last in valued)]
            elif re.match(r"--[\w-]+=", word) or word[:2] in valued:
                options.append(word)
            else:
                words.append(word)
        lacks_value = options and options[-1] in valued
        return super().parse_args(ctx, options if lacks_value else [*options, "--", *words])
