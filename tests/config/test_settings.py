import re
from pathlib import Path

import pytest
from conftest import ROOT, ask

from react_cli import ReactError
from react_cli.config.settings import _READERS, Settings
from react_cli.config.trust import record
from react_cli.models.presets import CUSTOM, PRESETS, choose_endpoint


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
        ({"max_steps": "9" * 400}, "whole number"),
        ({"max_steps": float("inf")}, "whole number"),
        ({"temperature": "nan"}, "from 0 to 2"),
        ({"temperature": [1]}, "from 0 to 2"),
        ({"protocol": 1}, "auto, native or text"),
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


@pytest.mark.parametrize("name", ["groq", "Groq:a/b", "ollama:qwen3", "mistral:codestral-latest"])
def test_a_provider_that_an_option_names_leaves_the_variables_server(model, monkeypatch, name):
    for variable in ("GROQ_API_KEY", "OLLAMA_API_KEY", "MISTRAL_API_KEY", "REACT_API_KEY"):
        monkeypatch.setenv(variable, variable.lower())
    provider = name.partition(":")[0].lower()
    theirs, ours = endpoint(model=name), endpoint(model=name, base_url=model.url)
    assert (theirs.base_url, theirs.key) == (PRESETS[provider].base_url, f"{provider}_api_key")
    assert (ours.base_url, ours.model, ours.key) == (model.url, name, "react_api_key")


def test_a_provider_with_no_key_is_an_error_beside_a_server_too(model):
    with pytest.raises(ReactError, match="groq needs a key"):
        endpoint(model="groq")


@pytest.mark.parametrize("name", ["mistral", "mistral:7b", "openai/gpt-oss-20b", "custom"])
def test_a_servers_own_model_stays_there_whatever_keys_are_set(model, monkeypatch, name):
    monkeypatch.setenv("MISTRAL_API_KEY", "k")
    assert endpoint(model=name).base_url == model.url


def test_a_provider_and_a_server_that_variables_name_are_not_settled_in_silence(model, monkeypatch):
    monkeypatch.setenv("REACT_MODEL", "groq")
    monkeypatch.setenv("GROQ_API_KEY", "for-groq-alone")
    model.play("hi")
    [notice] = ask("go")["notices"]
    assert model.url in notice and "-m groq" in notice
    assert "for-groq-alone" not in str(model.requests)


def test_a_tools_folder_under_an_unknown_user_is_a_folder_like_any_other():
    assert Settings.resolve(tools_dir="~no-such-user/x").tools_dir[0].name == "x"
