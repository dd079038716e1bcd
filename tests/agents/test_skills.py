from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from react_cli.agents.skills import find_skills
from react_cli.config import trust
from react_cli.config.front_matter import _parse
from react_cli.errors import ConfigError


@pytest.fixture(autouse=True)
def user(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    return tmp_path


def write(top, folder, text):
    (path := Path(top, ".agents/skills", folder, "SKILL.md")).parent.mkdir(parents=True)
    path.write_bytes(text.encode())
    return path


@pytest.mark.parametrize(
    "header",
    [
        "name: pdf\ndescription: 'Use when: it is a PDF'",
        "description: Use when: it is a PDF",
        "name: pdf\ndescription: >-\n  Use when: it\n  is a PDF\nmetadata:\n  version: '1.0'",
        "name: pdf\ndescription: |\n  Use when:\n  it is a PDF\nallowed-tools: Bash(git:*) Read",
        "name: pdf\ndescription: Use when: it\n  is a PDF\nargument-hint: [file] [format]",
        '# a comment\ndescription: "Use\nwhen: it is a PDF"\nupdated: 2026-13-45x',
        'description: "Use when: it is a PDF"\nupdated: 2026-13-45',
    ],
)
@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_headers_as_people_write_them(user, header, saved):
    write(user, "office/pdf", saved(f"---\n{header}\n---\nBody\n---\nMore"))
    skills, problems = find_skills(trust.check())
    assert (skills["pdf"].description, problems) == ("Use when: it is a PDF", [])


def test_a_projects_skill_wins_once_trusted_and_a_bad_one_drops_alone(user):
    own = write(user, "a", "---\ndescription: mine\n---")
    write(user, "bad", "No header")
    theirs = write(Path.cwd(), "a", "---\ndescription: theirs\n---")
    skills, [problem] = find_skills(trust.check())
    assert skills["a"].file == own and "has no description" in problem
    trust.record(Path.cwd(), True)
    assert find_skills(trust.check())[0]["a"].file == theirs
    theirs.with_name("notes.txt").write_text("pulled")
    assert find_skills(trust.check())[0]["a"].file == own


def test_the_users_skills_are_no_project_in_the_home_folder(user, monkeypatch):
    write(user, "a", "---\ndescription: mine\n---")
    monkeypatch.chdir(user)
    assert trust.check().notice == "" and "a" in find_skills(trust.check())[0]


@given(
    st.lists(st.sampled_from(["---\n", "a:", " ", "\n", "[", "'", "- ", "&x", "*x", "1", "#", "!"]))
)
def test_any_header_is_read_or_refused_by_line(pieces):
    text = "---\n" + "".join(pieces) + "\n---\n"
    try:
        assert all(1 < field.line <= text.count("\n") for field in _parse(text, Path("f")).fields)
    except ConfigError as error:
        assert "f, line" in str(error)
