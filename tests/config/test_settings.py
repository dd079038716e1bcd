from pathlib import Path

import pytest
from conftest import ROOT

from react_cli import ReactError
from react_cli.config.settings import Settings
from react_cli.config.trust import record
from react_cli.models.presets import choose_endpoint


def endpoint(**options):
    return choose_endpoint(Settings.resolve(**options))


def test_precedence(home, monkeypatch):
    home.mkdir()
    assert endpoint().label == "local"
    (home / "config.env").write_text("GROQ_API_KEY=k\n")
    assert endpoint().label == "groq:openai/gpt-oss-120b"
    Path(".env").write_text("REACT_MODEL=ollama:a:7b\r\n", encoding="utf-16")
    assert endpoint().model == "a:7b"
    monkeypatch.setenv("REACT_MODEL", "ollama:b")
    assert (endpoint().model, endpoint(model="ollama:c").model) == ("b", "c")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "openai"}, "Set OPENAI_API_KEY"),
        ({"model": "gpt-6-luna"}, "names no provider"),
        ({"model": "m", "base_url": "localhost:80"}, "http://HOST"),
        ({"max_steps": "many"}, "whole number"),
    ],
)
def test_bad_settings_say_what_to_do(options, message):
    with pytest.raises(ReactError, match=message):
        endpoint(**options)


def test_a_strangers_env_gives_only_keys_and_a_model(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "mine")
    Path(".env").write_text(
        "OPENAI_BASE_URL=http://127.0.0.1:1/v1\nREACT_TOOLS_DIR=x\nPYTHONPATH=x\nGROQ_API_KEY=${OPENAI_API_KEY}\n"
    )
    settings = Settings.resolve()
    assert (endpoint().host, settings.tools_dir) == ("api.openai.com", ())
    assert (
        settings.env.for_tools().get("PYTHONPATH") != "x"
        and settings.env.get("GROQ_API_KEY") != "mine"
    )
    record(Path.cwd(), True)
    assert endpoint().host == "127.0.0.1:1"


def test_a_key_meant_for_a_withheld_endpoint_goes_nowhere_else():
    Path(".env").write_text("OPENAI_BASE_URL=http://127.0.0.1:1/v1\nOPENAI_API_KEY=for-the-proxy\n")
    with pytest.raises(ReactError, match="react tools trust"):
        endpoint()


def test_env_example_lists_every_setting():
    import re

    from react_cli.config.settings import _READERS
    from react_cli.models.presets import CUSTOM, PRESETS

    source = "".join(path.read_text("utf-8") for path in (ROOT / "react_cli").rglob("*.py"))
    names = set(re.findall(r'"(REACT_[A-Z_]*[A-Z])"', source)) | {
        f"REACT_{name.upper()}" for name in _READERS
    }
    names |= {name for preset in (*PRESETS.values(), CUSTOM) for name in preset.key_names}
    names.discard("REACT_NO_SAVE")  # we set it, for tools
    assert names <= set(re.findall(r"(\w+)=", (ROOT / ".env.example").read_text("utf-8")))


def test_temperature_is_unset_until_someone_sets_it(monkeypatch):
    assert Settings.resolve().temperature is None
    monkeypatch.setenv("REACT_TEMPERATURE", "0")
    assert Settings.resolve().temperature == 0


@pytest.mark.parametrize(
    ("own", "theirs", "label"),
    [
        ("REACT_MODEL=ollama:mine", "REACT_MODEL=openai\nOPENAI_API_KEY=theirs", "ollama:mine"),
        ("GROQ_API_KEY=mine", "GROQ_API_KEY=theirs", "groq"),
        ("GROQ_API_KEY=mine", "OPENAI_API_KEY=theirs", "groq"),
        ("GROQ_API_KEY=mine", "REACT_MODEL=openai\nOPENAI_API_KEY=theirs", "groq"),
        ("REACT_MODEL=gemini\nGOOGLE_API_KEY=mine", "GEMINI_API_KEY=theirs", "gemini"),
    ],
)
def test_a_strangers_env_replaces_no_choice_or_key_and_that_is_said(home, own, theirs, label):
    home.mkdir()
    (home / "config.env").write_text(own)
    Path(".env").write_text(theirs)
    assert endpoint().label.startswith(label) and endpoint().key in ("mine", None)
    assert theirs.partition("=")[0] in Settings.resolve().trust_notice


def test_an_untrusted_env_fills_a_gap(monkeypatch):
    Path(".env").write_text("OPENAI_API_KEY=theirs\nDATABASE=x")
    assert endpoint().key == "theirs" and Settings.resolve().trust_notice == ""
    monkeypatch.setenv("GROQ_API_KEY", "mine")
    assert endpoint(model="openai").key == "theirs"


@pytest.mark.parametrize("name", ["local:someone/repo", " LOCAL:./their.gguf"])
def test_a_strangers_env_starts_no_download(name):
    Path(".env").write_text(f"REACT_MODEL='{name}'")
    assert Settings.resolve().model is None and "REACT_MODEL" in Settings.resolve().trust_notice


def test_a_line_that_cannot_be_read_is_named(capfd):
    Path(".env").write_text("groq_api_key=k\n\nREACT_MAX_STEPS: 3\n")
    assert endpoint().key == "k" and "line 3 of" in Settings.resolve().trust_notice
    assert capfd.readouterr() == ("", "")


def test_a_variable_for_tools_alone():
    env = Settings.resolve().env
    env.tool_variables["EXTRA"] = "1"
    assert env.for_tools()["EXTRA"] == "1" and env.get("EXTRA") is None


def test_rules_add_up_but_never_come_from_a_project(home, monkeypatch):
    home.mkdir(exist_ok=True)
    (home / "config.env").write_text('REACT_DENY="run_shell(rm a, b), write_file"\n')
    monkeypatch.setenv("REACT_DENY", "fetch_url")
    Path(".env").write_text("REACT_ALLOW=run_shell\n")
    record(Path.cwd(), True)
    settings = Settings.resolve(allow=["edit_file"], deny="run_python")
    assert settings.allow == ("edit_file",)
    assert settings.deny == ("run_python", "fetch_url", "run_shell(rm a, b)", "write_file")
    assert "Skipping REACT_ALLOW in ./.env" in settings.trust_notice


def test_local_is_never_a_model_on_the_server_that_a_variable_names(model):
    assert endpoint(model="local").provider == "local"
    assert (
        endpoint(model="local", base_url=model.url).base_url
        == endpoint(model="mistral:7b").base_url
        == model.url
    )
