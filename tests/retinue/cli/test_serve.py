"""`retinue token`, and what `retinue serve` refuses before it starts."""

import socket
import stat

import jwt
import pytest

from tests.kit.web import SECRET


def test_a_token_is_signed_with_the_secret(terminal, monkeypatch):
    monkeypatch.setenv("RETINUE_SECRET", SECRET)
    customer, staff = (terminal.out("token", "--user", "林", *more).strip() for more in ([], ["--staff"]))
    assert jwt.decode(customer, SECRET, ["HS256"]).keys() == {"sub", "exp"}
    claims = jwt.decode(staff, SECRET, ["HS256"])
    assert (claims["sub"], claims["role"]) == ("林", "staff")


def test_with_no_secret_set_one_is_made_and_kept_private(terminal, home):
    tokens = [terminal.out("token", "--user", "ann").strip() for _ in range(2)]
    assert [jwt.decode(each, (home / "secret").read_text(), ["HS256"])["sub"] for each in tokens] == ["ann", "ann"]
    assert stat.S_IMODE((home / "secret").stat().st_mode) == 0o600


@pytest.mark.parametrize("secret", [None, "short"])
def test_an_address_that_others_reach_needs_a_strong_secret(terminal, monkeypatch, secret):
    if secret:
        monkeypatch.setenv("RETINUE_SECRET", secret)
    assert "RETINUE_SECRET" in terminal.error("serve", "--host", "0.0.0.0", "--port", "0")


def test_a_port_that_is_taken_is_named(terminal):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Port {port}" in terminal.error("serve", "--port", port)


def test_other_mistakes_are_named(terminal):
    assert "--user" in terminal.error("token")
    assert "--demo" in terminal.error("serve", "--demo", "--app", "weather")
