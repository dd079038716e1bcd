"""The model says what is missing, and picks the tool that gives it.

It has two menus, since it chooses far better from a short one: the user's own tools for a
question about their own affairs, and every tool for any other.
"""

from collections import Counter
from typing import NamedTuple

from react_cli.engine.seams import Stream
from react_cli.messages import ToolSpec
from react_cli.models.guided import examples
from react_cli.models.guided.act import only_reads
from react_cli.models.guided.examples import I_NEED, NO_TOOL, NOTHING_MORE, OTHER
from react_cli.models.guided.menu import Menu, record
from react_cli.models.guided.transcript import Transcript, is_in_vain
from react_cli.models.guided.writer import Writer

_PHRASE = {"type": "string", "maxLength": 200}


class Choice(NamedTuple):
    thought: str = ""
    tool: str = NO_TOOL


class Thinker:
    def __init__(self, writer: Writer, menu: Menu, transcript: Transcript, is_last: bool) -> None:
        self._writer, self._menu, self._transcript = writer, menu, transcript
        self._offered = {n: s for n, s in menu.tools.items() if not is_last and self._may_use(s)}

    def choose(self) -> Stream[Choice]:
        transcript = self._transcript
        was_refused = transcript.results and not transcript.has_findings
        if was_refused and self._own and (yield from self._sort()) == "public":
            # It has passed over the plugins already, and would now force one to fit.
            self._offered = {name: spec for name, spec in self._offered.items() if spec.builtin}
        used = {result.tool for result in transcript.results if result.ok}
        if not self._own or transcript.has_attached or (used and used.isdisjoint(self._own)):
            return (yield from self._from_all())
        return (yield from self._from_own() if transcript.steps else self._first_choice())

    def whether_to_calculate(self) -> Stream[Choice]:
        return self._ask(self._sums, is_own=False)

    def look_again(self, missing: str) -> Stream[Choice]:
        """After it gave up. It starts afresh, since shown its failures it only repeats them."""
        tried = [call.tool for step in self._transcript.steps[-1:] for call in step.calls]
        why = missing or f"{' and '.join(dict.fromkeys(tried))} failed."
        web = [n for n, spec in self._offered.items() if spec.web and spec.role == "catch-all"]
        has_searched = any(s.role == "documents" for n, s in self._menu.tools.items() if n in tried)
        if web and has_searched and (yield from self._sort()) == "public":
            outside = yield from self._ask(web, False, examples.LOOK_AGAIN.format(why, web[0]))
            if outside.tool in web:
                return outside
        places = {_place(spec) for name, spec in self._menu.tools.items() if name in tried}
        alike = {n: s for n, s in self._offered.items() if not places or _place(s) in places}
        names = [
            name
            for name, spec in (self._own or alike).items()
            if name not in tried or len(spec.properties) > 1 or spec.role == "documents"
        ]
        return (yield from self._pressed(names, examples.LOOK_AGAIN.format(why, ", ".join(names))))

    def instead_of(self, spec: ToolSpec) -> Stream[Choice]:
        del self._offered[spec.name]
        return self.look_again(f"{spec.name} failed.")

    @property
    def _own(self) -> dict[str, ToolSpec]:
        return {name: spec for name, spec in self._offered.items() if name in self._menu.own}

    @property
    def _sums(self) -> list[str]:
        return [name for name, spec in self._offered.items() if spec.role == "sums"]

    def _may_use(self, spec: ToolSpec) -> bool:
        transcript = self._transcript
        in_vain = Counter(s.calls[0].tool for s in transcript.steps if is_in_vain(s))
        if in_vain[spec.name] > 1 and not (spec.confirm or spec.role == "tables"):
            return False
        if transcript.has_a_quote and spec.role in (
            "sums",
            "catch-all",
        ):  # it would spoil a good answer
            return False
        if spec.url_argument and not transcript.has_an_address:  # it would make one up
            return False
        if spec.web:  # one refusal stands for them all
            return not transcript.web_refusals
        return spec.role != "sums" or bool(transcript.numbers)

    def _sort(self) -> Stream[str]:
        return self._writer.pick(examples.SORT, self._transcript.question)

    def _first_choice(self) -> Stream[Choice]:
        own = self._own
        sort = yield from self._sort()
        if sort == "private":
            return (yield from self._from_own())
        choice = yield from self._from_all()
        # In the long menu, it tends to overlook the user's own.
        role = self._offered[choice.tool].role if choice.tool in self._offered else None
        if role in ("sums", "catch-all") and any(not spec.builtin for spec in own.values()):
            second = yield from self._pressed([*own, *self._sums, OTHER])
            if second.tool in own:
                return second
        searches = [name for name, spec in own.items() if spec.role == "documents"]
        if searches and sort == "public" and role in (None, "catch-all"):
            second = yield from self._pressed([*searches, OTHER], examples.DOCUMENTS_FIRST)
            if second.tool in own:
                return second
        return choice

    def _from_all(self) -> Stream[Choice]:
        return self._unpressed(list(self._offered), is_own=False)

    def _from_own(self) -> Stream[Choice]:
        names = [*self._own, *self._sums]
        other = [OTHER] * any(name not in names for name in self._offered)
        if self._transcript.came_up_empty:  # it would turn to the web rather than mend its call
            other = []
        choice = yield from self._unpressed([*names, *other], is_own=True)
        return (yield from self._from_all()) if choice.tool == OTHER else choice

    def _unpressed(self, names: list[str], is_own: bool) -> Stream[Choice]:
        """A grammar bends the name of a withheld tool into another's, which may change things."""
        withheld = [name for name in self._menu.listed(is_own) if name not in names]
        has_plugins = any(not spec.builtin for spec in self._offered.values())
        choice = yield from self._ask([*names, *withheld * has_plugins], is_own)
        if choice.tool not in withheld:
            return choice
        choice = yield from self._ask(names, is_own)
        spec = self._offered.get(choice.tool)
        is_safe = not spec or spec.confirm or (yield from only_reads(self._writer, spec))
        return choice if is_safe else Choice()

    def _pressed(self, names: list[str], remark: str = "") -> Stream[Choice]:
        """A choice that it did not make unasked, and which may therefore change nothing."""
        choice = yield from self._ask(names, bool(self._own), remark)
        spec = self._offered.get(choice.tool)
        return choice if spec and (yield from only_reads(self._writer, spec)) else Choice()

    def _ask(self, names: list[str], is_own: bool, remark: str = "") -> Stream[Choice]:
        """Held to naming a thing, a small model chooses better than after a free thought."""
        if not names:
            return Choice()
        turn = self._transcript.for_thinking(remark)
        so_far = {"found": _PHRASE} if self._transcript.results and not remark else {}
        schema = record(**so_far, need=_PHRASE, tool={"enum": [*names, NO_TOOL]})
        lesson = (examples.THINK_OWN if is_own else examples.THINK)._replace(
            opening=self._menu.text(is_own)
        )
        chosen = (yield from self._writer.fill(lesson, [turn], schema)) or {}
        found = self._transcript.gist or chosen.get("found", "")
        if chosen.get("tool") not in names or chosen["need"] == NOTHING_MORE:
            return Choice(found)
        return Choice(f"{found} {I_NEED}{chosen['need'].rstrip('.')}.".strip(), chosen["tool"])


def _place(spec: ToolSpec) -> str:
    """A miss in one of these is not mended in another."""
    return "web" if spec.web else "sums" if spec.role == "sums" else "folder"
