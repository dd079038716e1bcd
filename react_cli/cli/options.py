"""The commands' options, each declared once, and their values."""

import json
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from typer import Argument, BadParameter, Option


def _option(names: str, metavar: str | None, help: str, **rules: Any) -> Any:
    return Option(*names.split(), metavar=metavar, help=help, **rules)


def _flag(names: str, help: str) -> Any:
    return _option(names, None, help)


Text = str | None
Texts = list[str] | None
Id = Annotated[Text, Argument(metavar="ID", help="Or its start; the latest if none.")]
Model = Annotated[Text, _option("-m --model", "MODEL", "PROVIDER:NAME, a provider, or local.")]
Models = Annotated[Texts, _option("-m --model", "MODEL", "A model to score; repeat to compare.")]
Agent = Annotated[Text, _option("-a --agent", "NAME", "A saved agent, from agents.d.")]
Agents = Annotated[Texts, _option("-a --agent", "NAME", "A saved agent; repeat to compare.")]
BaseUrl = Annotated[Text, _option("--base-url", "URL", "Any OpenAI-compatible server.")]
_PROTOCOL = _option("--protocol", "NAME", "auto, native or text.")
Protocol = Annotated[Text, _PROTOCOL]
Protocols = Annotated[Texts, _PROTOCOL]
MaxSteps = Annotated[
    int | None, _option("--max-steps", "N", "Turns that may call tools (25).", min=1)
]
Verbose = Annotated[bool, _flag("-v --verbose", "Show everything whole, with timings and tokens.")]
Quiet = Annotated[bool, _flag("-q --quiet", "Show only the answer, warnings and errors.")]
ToolsDir = Annotated[Texts, _option("--tools-dir", "DIR", "Another plugin folder; repeatable.")]
Tools = Annotated[Text, _option("--tools", "A,B", "Offer only these tools.")]
ToolTimeout = Annotated[
    float | None, _option("--tool-timeout", "SECONDS", "Time limit of a call (60).", min=0.001)
]
Yes = Annotated[bool, _flag("-y --yes", "Approve tools that ask.")]
Allow = Annotated[Texts, _option("--allow", "RULE", "Run TOOL or TOOL(GLOB) unasked; repeatable.")]
Deny = Annotated[Texts, _option("--deny", "RULE", "Never run TOOL or TOOL(GLOB); repeatable.")]
Sandbox = Annotated[bool, _flag("--sandbox", "Run run_shell and run_python unasked, confined.")]
ModelOptions = Annotated[
    Texts, _option("--option", "KEY=VALUE", "Send this with each request; repeatable.")
]
System = Annotated[Text, _option("--system", "TEXT", "Extra instructions for the model.")]
Temperature = Annotated[
    float | None, _option("--temperature", "X", "Sampling temperature.", min=0, max=2)
]
Strict = Annotated[bool, _flag("--strict", "Send back figures with no source; exit 3 if any stay.")]
NoSave = Annotated[bool, _flag("--no-save", "Keep nothing in the history.")]
GoOn = Annotated[bool, _flag("-c --continue", "Go on with this folder's latest conversation.")]
Resume = Annotated[Text, _option("--resume", "ID", "Go on with this conversation.")]
Step = Annotated[bool, _flag("--step", "Pause before each action.")]
Json = Annotated[bool, _flag("--json", "Print JSON.")]
JsonLines = Annotated[bool, _flag("--jsonl", "Print each event as a line of JSON, as it happens.")]
Schema = Annotated[
    Text,
    _option("--schema", "SCHEMA", 'What the answer must fit: a file, JSON, or "name, age int".'),
]
Each = Annotated[Text, _option("--each", "FILE", "Ask for each row or line: {column} or {line}.")]
Table = Annotated[Text, _option("-o --output", "FILE", "With --each: a .csv, .xlsx or .jsonl.")]
RowsAtOnce = Annotated[
    int | None, _option("--concurrency", "N", "With --each: rows at a time (4).", min=1, max=64)
]
Concurrency = Annotated[
    int, _option("--concurrency", "N", "Questions at a time, for hosted models.", min=1, max=64)
]
MinAccuracy = Annotated[
    float, _option("--min-accuracy", "X", "Exit 1 below this, as 0.9 or 90.", min=0, max=100)
]
Fresh = Annotated[bool, _flag("--fresh", "Start over, rather than go on with an interrupted run.")]
LiveTools = Annotated[bool, _flag("--live-tools", "Run today's tools, and fail where one differs.")]
Limit = Annotated[int, _option("-n --limit", "N", "How many to show.", min=1, max=10**9)]
Format = Annotated[Text, _option("--format", "NAME", "markdown (the default) or json.")]
Output = Annotated[Text, _option("-o --output", "FILE", "Write to this new file.")]
All = Annotated[bool, _flag("-a --all", "Not only the latest 20, and batches' rows too.")]
Clear = Annotated[bool, _flag("--clear", "Forget what was learned about servers.")]
Revoke = Annotated[bool, _flag("--revoke", "Stop trusting it.")]


@dataclass(frozen=True)
class Options:
    """The values of the options that several commands share."""

    model: Text = None
    agent: Text = None
    base_url: Text = None
    protocol: Text = None
    max_steps: int | None = None
    verbose: bool = False
    quiet: bool = False
    tools_dir: Texts = None
    tools: Text = None
    tool_timeout: float | None = None
    yes: bool = False
    allow: Texts = None
    deny: Texts = None
    sandbox: bool = False
    option: Texts = None
    system: Text = None
    temperature: float | None = None
    strict: bool = False
    no_save: bool = False
    go_on: bool = False
    resume: Text = None
    step: bool = False
    as_json: bool = False

    @classmethod
    def among(cls, given: dict[str, Any]) -> "Options":
        if given.get("verbose") and given.get("quiet"):
            raise BadParameter("choose --verbose or --quiet, not both.")
        protocols = {given.get("protocol"), *(given.get("protocols") or ())}
        if protocols - {None, "auto", "native", "text"}:
            raise BadParameter("choose auto, native or text for --protocol.")
        return cls(**{name: given[name] for name in given.keys() & cls.__dataclass_fields__})

    @property
    def verbosity(self) -> Literal["quiet", "normal", "verbose"]:
        return "verbose" if self.verbose else "quiet" if self.quiet else "normal"

    @property
    def tool_names(self) -> list[str] | None:
        return None if self.tools is None else self.tools.replace(",", " ").split()

    @property
    def for_tools(self) -> dict[str, Any]:
        """How tools run, and which may, by the names that `Agent` and `Settings` have for it."""
        names = "tool_timeout", "allow", "deny", "sandbox", "yes"
        return {name: getattr(self, name) for name in names}

    @property
    def model_options(self) -> dict[str, Any]:
        return dict(map(_key_and_value, self.option or ()))


def _key_and_value(pair: str) -> tuple[str, Any]:
    key, equals, value = pair.partition("=")
    if not (key.strip() and equals):
        raise BadParameter(f"write --option as KEY=VALUE, as in top_p=0.9, not {pair!r}.")
    try:
        return key.strip(), json.loads(value, parse_constant=str)
    except ValueError:
        return key.strip(), value
