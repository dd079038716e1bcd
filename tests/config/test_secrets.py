import json
from pathlib import Path
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from react_cli.config import secrets
from react_cli.config.environment import Environment


@pytest.mark.parametrize("origin", ["environment", ".env", "config"])
@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("SHOP_TOKEN", "supersecretvalue"),
        ("GITHUB_TOKEN", "ghp_0123456789abcdef"),
        ("AWS_SECRET_ACCESS_KEY", "/alrXUtnFEMI/K7MDENG+bPxR"),
        ("PGPASSWORD", "hunter2"),
        ("MYSQL_PWD", "tr0ub4dor&3"),
        ("stripeApiKey", "sk_live_12345678"),
        ("SLACK_WEBHOOK_URL", "https://hooks.test/T0/B0/abc"),
    ],
)
def test_a_secret_is_hidden_wherever_it_was_set(home, monkeypatch, origin, name, value):
    home.mkdir()
    if origin == "environment":
        monkeypatch.setenv(name, value)
    else:
        (home / "config.env" if origin == "config" else Path(".env")).write_text(f"{name}={value}")
    env = Environment.load()
    assert env.scrub(f"401 for {value}.") == "401 for [key hidden]." and value not in repr(env)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("LM_API_TOKEN", "lm-studio"),
        ("OPENAI_API_KEY", "sk-no-key-required"),
        ("VLLM_API_KEY", "token-abc123"),
        ("REACT_API_KEY", "not-needed"),
        ("GROQ_API_KEY", "your_api_key_here"),
        ("DB_PASSWORD", "postgres"),
        ("DB_PASSWORD", "root"),
        ("REACT_MAX_TOKENS", "10000000"),
        ("TOKEN_TTL", "3600"),
        ("SORT_KEY", "customer_id"),
        ("KEYBOARD", "colemak-dh"),
        ("GIT_AUTHOR_EMAIL", "someone@example.com"),
        ("AUTH_URL", "https://login.test/start"),
        ("GOOGLE_APPLICATION_CREDENTIALS", __file__),
    ],
)
def test_a_placeholder_or_a_harmless_value_stays(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    assert Environment.load().scrub(f"install {value}") == f"install {value}"


def test_escaped_secrets_short_ones_and_passwords_in_addresses(monkeypatch):
    monkeypatch.setenv("A_SECRET", odd := 'a "b"/c+d\ne=f')
    monkeypatch.setenv("B_PASSWORD", "ab12")
    monkeypatch.setenv("DATABASE_URL", "postgres://app:p%40ss-w0rd@db/shop")
    text = f"{quote(odd)} {json.dumps(odd)} ab12 cab123 p@ss-w0rd app:p%40ss-w0rd@db"
    assert Environment.load().scrub(text) == '# "#" # cab123 # app:#@db'.replace(
        "#", "[key hidden]"
    )


def test_an_attached_file_gives_away_none_of_its_own():
    lines = 'export A_TOKEN=@\n# OLD_KEY=@\nB_PASSWORD="@"\nDB=mysql://u:@\x00h\nPORT=80\nkey="name"\ntoken=f(12345)'
    text, hidden = (lines.replace("@", w).replace("\0", "@") for w in ("abc", "[key hidden]"))
    assert Environment.load().scrub_attached(text) == hidden


@given(st.text(min_size=13), st.text(), st.text())
def test_no_secret_survives(secret, before, after):
    assert secret not in secrets.hide(before + secret + after, secrets.spellings([secret]))
