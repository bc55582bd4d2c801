"""The page without a browser."""

from selectolax.lexbor import LexborHTMLParser
from starlette.testclient import TestClient

from pipeline.web.app import create_app

TOKEN, PORT = "a-token-for-tests", 8731
ORIGIN = f"http://127.0.0.1:{PORT}"


def client_for(memory):
    """It calls the app in this process. Paths are relative to the token."""
    return TestClient(create_app(memory, TOKEN, PORT), base_url=f"{ORIGIN}/{TOKEN}/", headers={"Origin": ORIGIN})


def shown(response, selector="main"):
    return " ".join(" ".join(node.text().split()) for node in LexborHTMLParser(response.text).css(selector))


def submit(client, response, action):
    """Send the first form with that action, as it stands."""
    form = LexborHTMLParser(response.text).css_first(f'form[action$="/{action}"]')
    return client.post(action, data={one.attributes["name"]: one.attributes["value"] for one in form.css("input")})
