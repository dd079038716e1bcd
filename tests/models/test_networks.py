"""Certificates, proxies and slow streams, all on loopback."""

import datetime
import ipaddress
import json
import select
import socket
import socketserver
import ssl
import subprocess
import sys
import threading
from urllib.parse import urlsplit

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from hypothesis import given
from hypothesis import strategies as st
from servers import Http, Sse, delta, say

from react_cli import ReactError, events
from react_cli.models import transport


@pytest.fixture(params=["", "openai", "groq"])
def reach(request, agent, monkeypatch):
    """An agent for a server's origin: through plain HTTP, and through each SDK."""
    monkeypatch.setattr("react_cli.models.chat._TRIES_IF_UNREACHABLE", 2)

    def make(origin):
        if not (provider := request.param):
            return agent("m", base_url=f"{origin}/v1")
        monkeypatch.delenv("REACT_BASE_URL", raising=False)
        monkeypatch.setenv(f"{provider.upper()}_BASE_URL", origin)
        monkeypatch.setenv(f"{provider.upper()}_API_KEY", "secret-key-value")
        return agent(provider)

    return make


@pytest.fixture
def relay(model):
    """Starts a server that greets each connection, and then joins it to the model's."""
    started = []

    def start(greet):
        class Handler(socketserver.BaseRequestHandler):
            def handle(self):
                near = greet(self.request)
                with socket.create_connection(("127.0.0.1", urlsplit(model.url).port)) as far:
                    other = {near: far, far: near}
                    while piece := (ready := select.select(other, [], [])[0][0]).recv(65536):
                        other[ready].sendall(piece)

        server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler)
        server.daemon_threads = True
        server.handle_error = lambda *_: None
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        started.append(server)
        return server.server_address[1]

    yield start
    for server in started:
        server.shutdown()
        server.server_close()


@pytest.fixture
def private_tls(relay, tmp_path):
    """The model's origin behind a certificate of its own making, and that certificate's file."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name, day = x509.Name.from_rfc4514_string("CN=test"), datetime.timedelta(1)
    address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    certificate = builder.add_extension(address, False).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (path := tmp_path / "test.pem").write_bytes(certificate.public_bytes(pem) + secret)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    return f"https://127.0.0.1:{relay(lambda s: context.wrap_socket(s, server_side=True))}", path


def test_an_authority_is_trusted_only_if_named(model, reach, private_tls, monkeypatch):
    origin, path = private_tls
    model.play("hi")
    with pytest.raises(ReactError, match="name its PEM file in SSL_CERT_FILE"):
        reach(origin).run("go")
    monkeypatch.setenv("SSL_CERT_FILE", "missing.pem")
    with pytest.raises(ReactError, match="SSL_CERT_FILE names missing"):
        reach(origin).run("go")
    monkeypatch.setenv("SSL_CERT_FILE", str(path))
    assert reach(origin).run("go").answer == "hi"


def test_a_socks_proxy_is_used(model, reach, relay, monkeypatch):
    asked_for = []

    def greet(client):
        client.recv(100)
        client.sendall(b"\5\0")
        asked_for.append(client.recv(100))
        client.sendall(b"\5\0\0\1" + bytes(6))
        return client

    monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{relay(greet)}")
    model.play("hi")
    assert reach("http://model.invalid").run("go").answer == "hi"
    assert b"model.invalid" in asked_for[0]


def test_a_proxy_of_an_unknown_kind_is_explained(reach, web, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", web.origin.replace("http://", "socks4://me:hunter2@"))
    with pytest.raises(ReactError, match="socks5://HOST") as raised:
        reach("http://model.invalid").run("go")
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("host", ["127.0.0.1", "LOCALHOST"])
def test_loopback_never_goes_through_a_proxy(model, reach, web, monkeypatch, host):
    monkeypatch.setenv("HTTP_PROXY", web.origin)  # which would answer 404
    model.play("hi")
    assert reach(model.origin.replace("127.0.0.1", host)).run("go").answer == "hi"


def test_a_redirect_is_reported_and_not_followed(model, reach, web):
    web.routes["/elsewhere"] = {}
    model.play(Http(307, headers={"Location": f"{web.origin}/elsewhere"}))
    with pytest.raises(ReactError, match="redirects to"):
        reach(model.origin).run("go")
    assert not web.requests


@pytest.mark.parametrize("filler", [": ping", delta(content=""), delta(content=" ")])
def test_only_content_resets_the_clock(model, reach, monkeypatch, filler):
    monkeypatch.setenv("REACT_TIMEOUT", "0.4")
    steady = [item for letter in "abcdefgh" for item in (delta(content=letter), 0.11)]
    model.play(Sse([filler, 0.02] * 1000), Sse([*steady, delta("stop")]))
    seen = list(reach(model.origin).stream("go"))
    assert sum(isinstance(event, events.Waiting) for event in seen) == 1
    assert any(isinstance(e, events.Notice) and "Still waiting" in e.text for e in seen)
    assert seen[-1].result.answer == "abcdefgh"


@given(st.lists(st.text()), st.sampled_from(["\n", "\r\n"]), st.integers(1, 40))
def test_events_are_read_however_the_bytes_arrive(texts, newline, size):
    sent = [{"text": f"{text}\u2028"} for text in texts]
    lines = (f": ping\nevent: x\ndata: {json.dumps(each, ensure_ascii=False)}\n\n" for each in sent)
    data = "".join(lines).replace("\n", newline).encode()
    pieces = (data[at : at + size] for at in range(0, len(data), size))
    assert list(filter(None, transport._events(pieces))) == sent


def test_a_plain_question_loads_no_sdk(model):
    model.play("hi")
    script = "import sys, react_cli; react_cli.Agent(tools=[]).run('go'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert {"httpx2", "openai", "groq", "pydantic", "pydantic_core"} & {*loaded.split()} == {
        "httpx2"
    }


@pytest.mark.parametrize("greeting", [b"", b"HTTP/1.1 400 Bad Request\r\n\r\n", b"\5\xff"])
def test_a_proxy_that_will_not_speak_socks_is_blamed(reach, relay, monkeypatch, greeting):
    def greet(client):
        client.recv(100)
        client.sendall(greeting)
        raise ConnectionError

    monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{relay(greet)}")
    with pytest.raises(ReactError, match="Check the proxy"):
        reach("http://model.invalid").run("go")


def test_streamed_requests_share_a_connection(model, reach, monkeypatch):
    connect, opened = socket.create_connection, []
    monkeypatch.setattr(
        socket, "create_connection", lambda *a, **k: opened.append(a) or connect(*a, **k)
    )
    model.respond = lambda _: say("Hello.")
    asker = reach(model.origin)
    asker.run("One.")
    for _ in range(3):
        asker.model._chat.transport._draining.result(5)
        before = len(opened)
        assert asker.run("Again.").answer == "Hello."
        assert len(opened) == before > 0


def test_a_server_that_lingers_after_its_last_event_is_not_waited_for(model, agent):
    model.rule = lambda _: Sse([*say("Hello.").items, 600])
    asker = agent()
    assert [asker.run("Hi.").answer for _ in range(3)] == ["Hello."] * 3
