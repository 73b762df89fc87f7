import time

import pytest

from tests.console.team import words
from trueloom.console.sessions import COOKIE, LIFETIME_SECONDS, Sessions
from trueloom.runtime.keys import Keyring

TURN = "/turn?conversation_id=secret&turn_id=t"
PAGES = ["/", "/review", TURN, "/next", "/train", "/labels.jsonl", "/prayers", "/lanes"]
KEY = "an-admin-key-of-acme"


def test_nothing_is_read_or_changed_without_signing_in(visitor):
    answers = [*map(visitor.get, PAGES), *map(visitor.post, [TURN, "/prayers", "/lanes"])]
    assert {answer.headers["location"].partition("?")[0] for answer in answers} == {"/signin"}


@pytest.mark.parametrize(
    ("role", "cause"), [("backend", "needs an admin key"), ("made-up", "is not known")]
)
def test_only_an_admin_key_signs_in(visitor, tenant, role, cause):
    answer = visitor.post("/signin", data={"key": tenant.key(role)})
    assert (answer.status_code, len(visitor.cookies)) == (401, 0)
    assert cause in words(answer)


def test_the_cookie_is_kept_from_scripts_and_other_sites_and_is_no_key(visitor, tenant):
    form = {"key": f" {tenant.key()}\n"}
    cookie = visitor.post("/signin", data=form).headers["set-cookie"]
    assert {"HttpOnly", "SameSite=lax"} <= set(cookie.split("; "))
    assert tenant.key() not in cookie

    behind_tls = {"host": "console.example.com", "origin": "https://console.example.com"}
    assert "Secure" in visitor.post("/signin", data=form, headers=behind_tls).headers["set-cookie"]


def test_a_session_works_on_any_replica_until_it_is_old_or_its_key_is_gone(monkeypatch):
    def replica(keys=f"acme:admin:{KEY}"):
        return Sessions(Keyring(f"{keys},other:admin:another-tenants-key"), "")

    cookie = replica().begin(KEY)
    assert replica().find(cookie).key == KEY
    assert replica("acme:admin:the-key-that-replaced-it").find(cookie) is None
    assert replica(f"acme:backend:{KEY}").find(cookie) is None
    assert replica().find(cookie.replace("acme:", "other:")) is None
    assert replica().find("acme:é") is None

    later = time.time() + LIFETIME_SECONDS + 5
    monkeypatch.setattr(time, "time", lambda: later)
    assert replica().find(cookie) is None


def test_signing_in_returns_to_our_own_pages_only(visitor, tenant):
    def after_signing_in(wanted):
        answer = visitor.post("/signin", params={"next": wanted}, data={"key": tenant.key()})
        return answer.headers["location"]

    assert after_signing_in(TURN) == TURN
    for elsewhere in ("//example.com", "https://example.com", "/\\example.com"):
        assert after_signing_in(elsewhere) == "/"


def test_signing_out_drops_the_cookie(team):
    assert team.web.post("/signout").url.path == "/signin"
    assert COOKIE not in team.web.cookies


def test_another_tenants_turn_is_not_found(team, other_team):
    team.report("secret", faulty=True)
    team.review("secret", "right")
    assert "secret" in team.read(TURN)

    assert other_team.web.get(TURN).status_code == 404
    assert other_team.web.post(TURN, data={"review": "false_alarm"}).status_code == 404
    assert other_team.listed(show="all", reviewed="any") == []
    assert other_team.read("/labels.jsonl") == ""
    assert "No turns yet" in other_team.read("/")


@pytest.mark.parametrize(
    "headers",
    [
        {"sec-fetch-site": "cross-site"},
        {"sec-fetch-site": "same-site"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "null"},
    ],
)
def test_another_site_cannot_write(team, headers):
    team.report("secret", faulty=True)
    for address in (TURN, "/signin", "/signout", "/prayers", "/lanes"):
        assert team.web.post(address, data={"review": "right"}, headers=headers).status_code == 403
    assert not team.backend.turn("t", "secret").review


def test_only_known_host_names_are_answered(visitor):
    def status(host):
        return visitor.get("/signin", headers={"host": host}).status_code

    assert set(map(status, ["localhost:1", "[::1]:7448", "CONSOLE.example.com"])) == {200}
    assert set(map(status, ["example.com", "127.0.0.1.example.com", "[", ""])) == {400}
    assert "TRUELOOM_CONSOLE_HOSTS" in visitor.get("/", headers={"host": "example.com"}).text


def test_every_page_forbids_inline_script_framing_and_caching(team):
    for address in (*PAGES, "/nowhere"):
        headers = team.web.get(address).headers
        policy = headers["content-security-policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy
        assert headers["cache-control"] == "no-store"


def test_a_huge_form_is_refused(visitor):
    assert visitor.post("/signin", data={"key": "k" * 100_000}).status_code == 413
