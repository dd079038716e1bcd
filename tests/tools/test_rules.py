import os
import shlex
import subprocess
from pathlib import Path

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from samples import write

from react_cli import Agent, Decision, ToolCall
from react_cli.errors import ConfigError
from react_cli.messages import ToolSpec
from react_cli.testing import ScriptedModel
from react_cli.tools.rules import Rules, offer
from react_cli.tools.shell import split


def shell(command):
    return ToolCall("run_shell", {"command": command})


def judge(call, **rules):
    verdict = Rules(**rules).judge(call, None)
    return (
        "deny"
        if verdict.denied_by
        else "doubt"
        if verdict.doubt
        else "allow"
        if verdict.is_allowed
        else "ask"
    )


def run(*calls, **options):
    tools = ["run_shell", "write_file", "read_file", "calculator"]
    with Agent(ScriptedModel([*calls, "Done."]), tools, **options) as agent:
        return agent.run("Go.")


@pytest.mark.parametrize(
    "line",
    [
        "git status",
        "git  'status' # why",
        "ls",
        "ls -l *.py | ls\ngit status && ls 'a;b' || ls &",
        'ls "a b" a\\ b',
        "cat docs/a/../b",
    ],
)
def test_a_line_passes_if_each_command_does(line):
    assert (
        judge(
            shell(line), allow=["run_shell(git status)", "run_shell(ls *)", "run_shell(cat docs/*)"]
        )
        == "allow"
    )


@pytest.mark.parametrize(
    "line",
    [
        *(f"ls {joiner} rm x" for joiner in (";", "&&", "||", "|", "&", "\n", "\r", "|&", "# a\n")),
        *(
            "ls $(rm x)",
            "ls `rm x`",
            'ls "$(rm x)"',
            'ls "`rm x`"',
            "ls <(rm x)",
            "ls $HOME",
            "ls {a,b}",
        ),
        *(
            "ls > x",
            "ls 2>&1",
            "ls < x",
            "ls <<E\n$(rm x)\nE",
            "X=1 ls",
            "(ls)",
            "ls() { rm x; }; ls",
        ),
        *(
            "ls 'open",
            "ls a#; rm x",
            "lsx",
            "./ls",
            "ls $'a'",
            "",
            "cat docs/../../x",
            "ls tools.d",
        ),
    ],
)
def test_anything_else_is_asked(line):
    assert judge(shell(line), allow=["run_shell(ls *)", "run_shell(cat docs/*)"]) == "ask"


@pytest.mark.parametrize(
    ("line", "verdict"),
    [
        *(
            (line, "deny")
            for line in (
                "rm",
                "ls; rm x",
                "/bin/rm x",
                "'r'm x",
                "r\\m x",
                "ls $(rm x)",
                "git push -f",
            )
        ),
        *(
            (line, "doubt")
            for line in (
                "sudo rm x",
                "X=1 rm x",
                "sh -c 'rm x'",
                "echo x | bash",
                "r{m,} x",
                "/bin/r? x",
            )
        ),
        *(
            (line, "doubt")
            for line in (
                "$X x",
                "git -C . push",
                "find . -exec rm {} +",
                "ls > x",
                "time rm x",
                "r\\\nm x",
            )
        ),
        *((line, "allow") for line in ("ls", "git add .", "ls form", "ls -l | wc")),
    ],
)
def test_a_denial_is_hard_to_slip_past(line, verdict):
    assert (
        judge(shell(line), allow=["run_shell"], deny=["run_shell(rm *)", "run_shell(git push*)"])
        == verdict
    )


PIECES = [
    *"ab  ;&|\n'\"\\#$`(){}<>=!\t,-é",
    "a ",
    "b ",
    "&&",
    "||",
    "; a ",
    "\nb ",
    "'x y'",
    '"x"',
    "$(b)",
]
SPY = 'command_not_found_handle() { printf "%s\\0" "$(printf "%s\\1" "$@")" >&3; return $CODE; }; PATH=/none; exec 3>&1 >/dev/null; eval "$1"; wait'


@settings(max_examples=600, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(PIECES), max_size=8).map(lambda pieces: "a " + "".join(pieces)))
@example("a \\ #; b")
@example("a\n\\b")
def test_bash_runs_no_command_that_the_splitter_missed(line):
    found = split(line)
    for code in () if found.doubt else "01":
        done = subprocess.run(
            ["bash", "-c", SPY, "-", line], env=os.environ | {"CODE": code}, capture_output=True
        )
        ran = {tuple(each.split("\1")[:-1]) for each in done.stdout.decode().split("\0")[:-1]}
        assert ran <= set(found.commands)
        assert not os.listdir()


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text("ab *?[]'\";$", min_size=1), max_size=3))
def test_always_covers_the_very_command_and_no_other(words):
    call = shell(shlex.join(["ls", *words]))
    assert judge(call, allow=offer(call)) == "allow"
    assert judge(shell(shlex.join(["ls", *words, "more"])), allow=offer(call)) == "ask"


def test_paths_are_resolved_before_matching():
    write({"out/a": "", "src/a": "", "private/a": ""})
    os.symlink("../src", "out/link")
    os.symlink("private", "door")

    def verdict(path):
        return judge(
            ToolCall("write_file", {"path": path}),
            allow=["write_file(out/*)"],
            deny=["write_file(private)"],
        )

    assert {
        verdict(p) for p in ("out/a", "./out/new/b", "src/../out/a", os.path.abspath("out/a"))
    } == {"allow"}
    assert {verdict(p) for p in ("out/../src/a", "out/link/a", "outside", "../out/a")} == {"ask"}
    assert {
        verdict(p) for p in ("private/a", "door/a", "out/../private/b", "PRIVATE/a", " private/a")
    } == {"deny"}


@pytest.mark.parametrize("rule", ["", "run_shell(", "run_shell()", "git status", "run_shell('a)"])
def test_a_malformed_rule_is_named(rule):
    with pytest.raises(ConfigError, match="is not a rule"):
        Rules([rule])


def test_deny_wins_over_yes_and_is_said():
    calls = (
        shell("touch a"),
        shell("$(echo touch) b"),
        shell("mkdir c"),
        ToolCall("calculator", {"expression": "1"}),
    )
    result = run(*calls, yes=True, allow=["run_shell"], deny=["run_shell(touch *)", "calculator"])
    assert [call.ok for call in result.calls] == [False, False, True, False]
    assert os.listdir() == ["c"]
    assert "denies run_shell(touch *)" in result.notices[0] and "substitution" in result.notices[1]


def test_a_slip_in_a_deny_rule_is_pointed_out():
    [notice] = run(deny=["run-shell(rm *)", "edit_file", "another_project_s_tool"]).notices
    assert "Did you mean run_shell?" in notice


def test_edited_arguments_meet_the_rules_too():
    result = run(
        shell("ls"),
        deny=["run_shell(touch *)"],
        approve=lambda _: Decision(args={"command": "touch a"}),
    )
    assert not result.calls[0].ok and not os.listdir()


@pytest.mark.parametrize(
    "path",
    [
        "tools.d/a.py",
        "agents.d/a.md",
        ".agents/skills/a",
        "sub/AGENTS.md",
        "agents.md",
        ".env",
        ".mcp.json",
        ".git/hooks/pre-commit",
        "door/a.py",
        "plugins/a.py",
        ".venv/a.pth",
    ],
)
def test_no_rule_covers_a_file_that_grants_powers(path):
    os.mkdir("plugins")
    os.symlink("plugins", "tools.d")
    os.symlink("tools.d", "door")
    call, asked = ToolCall("write_file", {"path": path, "content": "x"}), []
    assert run(call, allow=["write_file", "write_file(*)"]).status == "refused"
    assert not Path(path).exists()
    run(call, call, approve=lambda request: asked.append(request.rules) or Decision(always=True))
    assert asked == [(), ()] and Path(path).read_text() == "x"


def test_no_rule_covers_a_plugin_in_a_folder_of_another_name():
    os.mkdir("mine")
    call = ToolCall("write_file", {"path": "mine/a.py", "content": ""})
    assert run(call, allow=["write_file"], tools_dirs=["mine"]).status == "refused"


def test_always_lasts_for_the_conversation_and_saved_rules_for_the_folder():
    asked = []
    calls = shell("echo a && echo b"), shell("echo b"), shell("echo c")
    run(*calls, approve=lambda request: asked.append(request.rules) or Decision(always=True))
    assert asked == [("run_shell(echo a)", "run_shell(echo b)"), ("run_shell(echo c)",)]
    assert run(calls[1]).status == "refused"
    Rules().save(asked[0])
    assert run(calls[1]).status == "answered"
    os.mkdir("elsewhere")
    os.chdir("elsewhere")
    assert run(calls[1]).status == "refused"


def test_a_rule_finds_a_first_argument_that_is_declared_in_a_branch():
    choices = [{"properties": {name: {"type": "string"}}} for name in ("code", "ref")]
    spec, rules = ToolSpec("cancel", "", {"anyOf": choices}), Rules(deny=["cancel(LIVE-*)"])
    assert rules.judge(ToolCall("cancel", {"code": "LIVE-1"}), spec).denied_by
    assert not rules.judge(ToolCall("cancel", {"code": "TEST-1"}), spec).denied_by
