import httpx
import pytest
from litestar.testing import TestClient

from chronicle.server.app import create_app
from chronicle.server.guard import Guard
from chronicle.server.run import Server


@pytest.mark.parametrize("host", ["localhost:4785", "127.0.0.1:4785", "[::1]:4785", "LOCALHOST"])
def test_local_names_are_answered(api, host):
    assert api.get("/api/sources", headers={"host": host}).status_code == 200


@pytest.mark.parametrize("host", ["example.com", "localhost.example.com:4785", "127.0.0.1.example.com", ""])
@pytest.mark.parametrize("path", ["/", "/api/sources"])
def test_a_foreign_host_is_refused(api, host, path):
    answer = api.get(path, headers={"host": host})
    assert (answer.status_code, "localhost" in answer.json()["detail"]) == (403, True)


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "https://example.com"},
        {"origin": "http://127.0.0.1:9999"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site"},
        {"sec-fetch-site": "same-site", "sec-fetch-mode": "navigate"},
    ],
)
def test_another_site_can_neither_read_nor_write(api, headers):
    assert api.get("/api/sessions", headers=headers).status_code == 403
    assert api.post("/api/import", json={}, headers=headers).status_code == 403


def test_the_app_itself_and_a_link_to_it_are_let_in(api, tmp_path, monkeypatch):
    (tmp_path / "index.html").write_text("The app")
    monkeypatch.setenv("CHRONICLE_WEB_DIR", str(tmp_path))
    own = {"origin": "http://127.0.0.1", "sec-fetch-site": "same-origin"}
    assert api.post("/api/import", json={}, headers=own).status_code == 200
    page = api.get("/sessions/one", headers={"sec-fetch-site": "cross-site", "sec-fetch-mode": "navigate"})
    assert page.text == "The app"
    assert "default-src 'self'" in page.headers["content-security-policy"]


def test_no_path_leads_out_of_the_web_folder(api, tmp_path, monkeypatch):
    (tmp_path / "web").mkdir()
    (tmp_path / "web" / "index.html").write_text("The app")
    (tmp_path / "private.txt").write_text("Private")
    monkeypatch.setenv("CHRONICLE_WEB_DIR", str(tmp_path / "web"))
    assert "Private" not in api.get("/%2e%2e/private.txt").text


def test_with_auth_the_printed_link_signs_a_browser_in(start_server):
    server = start_server("--auth")
    token = server.link.partition("token=")[2]
    assert server.api.get("/api/sessions").status_code == 401
    assert server.api.get("/api/sessions", headers={"authorization": "Bearer wrong"}).status_code == 401
    assert server.api.get("/api/sessions", headers={"authorization": f"Bearer {token}"}).status_code == 200

    answer = server.api.get(server.link)
    assert (answer.status_code, answer.headers["location"]) == (303, "/")
    assert "httponly" in answer.headers["set-cookie"].lower()
    assert server.api.get("/api/sessions").status_code == 200


@pytest.mark.parametrize("path", ["//api/sessions", "/%61pi/sessions", "/x/../api/sessions", "/%20/api/sessions"])
def test_no_spelling_of_a_path_gets_round_the_token(archive, path):
    with TestClient(Guard(create_app(archive), "secret"), base_url="http://127.0.0.1") as client:
        assert "items" not in client.get(httpx.URL("http://127.0.0.1", raw_path=path.encode())).text


def test_a_network_address_gets_a_token(archive, monkeypatch):
    monkeypatch.setattr("chronicle.server.run.is_loopback", lambda _: False)
    server = Server(archive, port=0)
    server.socket.close()
    assert f"?token={server.token}" in server.url
    assert len(server.token) >= 32
