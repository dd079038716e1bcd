"""Which calls need the user's yes. It depends on whose words a call's arguments are."""

import inspect
import os
import re
from collections.abc import Awaitable, Callable, Iterable, Iterator
from typing import Any

from react_cli.files.links import urls
from react_cli.messages import Decision, Passage, Request, ToolCall, ToolSpec
from react_cli.tools.functions import submit

Approver = Callable[[Request], bool | Decision | Awaitable[bool | Decision]]
NO_ONE_TO_ASK = Decision(run=False, reason="it needs approval, and there is no one to ask")
# Many a file's ending is a country's too (.md, .py, .sh), so only these make a bare name a host.
_OWN_HOST = re.compile(r"(?i)(?:localhost|\d{1,3}(?:\.\d{1,3}){3})(?::\d+)?(?:[/?].*)?")
_SITE = re.compile(r"(?i)(?:www\.[\w.-]+|[\w.-]+\.(?:com|org|net|edu|gov))(?::\d+)?(?:[/?].*)?")


def as_decision(answer: Any) -> Decision:
    """What a callback returned, awaited if need be. Anything but a clear yes refuses."""
    if inspect.isawaitable(answer):
        answer = submit(answer).result()
    if isinstance(answer, Decision) and isinstance(answer.run, bool):
        return answer
    return Decision(run=answer is True)


class Provenance:
    """What has been said in a conversation, and by whom."""

    def __init__(self) -> None:
        self._passages: list[Passage] = []

    def add(self, passages: Iterable[Passage]) -> None:
        self._passages += passages

    def needs_approval(self, call: ToolCall, spec_of: Callable[[str], ToolSpec | None]) -> bool:
        spec = spec_of(call.tool)
        if spec is None or spec.confirm or call.confirm:
            return True
        if call.args.get(spec.confirm_argument or ""):
            return True
        if not (url := call.args.get(spec.url_argument or "")):
            return False
        # A page can talk a model into putting private data into an address of its own making.
        wanted = _page(str(url))
        return wanted not in self._typed_pages() and wanted not in self._given_pages(spec_of)

    def typed(self, call: ToolCall, spec: ToolSpec) -> list[str]:
        """Those of the call's arguments that the user typed."""

        def is_typed(name: str, text: str) -> bool:
            return (
                _page(text) in self._typed_pages() if name == spec.url_argument else self._has(text)
            )

        return [v for name, v in call.args.items() if isinstance(v, str) and is_typed(name, v)]

    def _own_words(self) -> Iterator[str]:
        return (passage.text for passage in self._passages if passage.origin == "user")

    def _has(self, text: str) -> bool:
        """Whether it stands whole in the user's words, and not as part of a longer name."""
        text = text.strip().removeprefix("./")
        if not (holders := [words for words in self._own_words() if text and text in words]):
            return False  # and a long argument is never compiled as a pattern
        whole = rf"(?<![\w./~-])(?:\./)?{re.escape(text)}(?![\w/-]|\.\w)"
        return any(re.search(whole, words) for words in holders)

    def _typed_pages(self) -> Iterator[str]:
        for words in self._own_words():
            bare = [word.lstrip("(<`'\"").rstrip(".,;:!?)>`'\"") for word in words.split()]
            hosts = [
                f"http://{word}"
                for word in bare
                if _OWN_HOST.fullmatch(word) or (_SITE.fullmatch(word) and not os.path.exists(word))
            ]
            for page in map(_page, (*urls(words), *hosts)):
                yield page
                yield re.sub("^http:", "https:", page)  # but never the other way

    def _given_pages(self, spec_of: Callable[[str], ToolSpec | None]) -> Iterator[str]:
        written: list[str] = []  # a page that repeats its input does not vouch for an address in it
        for origin, text, call in self._passages:
            if origin == "model":
                written.append(text.casefold())
            elif call and (spec := spec_of(call.tool)) and spec.web:
                for url in urls(text):
                    rest = url.partition("://")[2].casefold()
                    if not any(rest in each for each in written):
                        yield _page(url)


def _page(url: str) -> str:
    """Without only those differences that no server gets to see."""
    scheme, _, rest = (url if "://" in url else f"https://{url}").strip().partition("://")
    host, *path = re.split(r"(?=[/?])", rest.partition("#")[0], maxsplit=1)
    return f"{scheme}://{host}".lower() + "/" + "".join(path).removeprefix("/")
