"""HTTP requests that name the tool and never wait for ever."""

from typing import Any

import requests

from contactlib import __version__
from contactlib.io.text import one_line
from contactlib.types import UnavailableError

TIMEOUT = (10, 120)  # seconds to connect, and to wait for the next byte


def request(method: str, url: str, contact: str = "", **options: Any) -> requests.Response:
    """The reply, whatever its status. Raises `UnavailableError` if there is none. ``contact`` is the user's address."""
    agent = f"contactlib/{__version__}" + (f" {one_line(contact, 200)}" if contact else "")
    try:
        return requests.request(method, url, headers={"User-Agent": agent}, timeout=TIMEOUT, **options)
    except requests.RequestException as error:
        raise UnavailableError(f"{url}: no reply ({type(error).__name__})") from error


def download(url: str, contact: str = "") -> bytes:
    """The content at an address."""
    reply = request("GET", url, contact)
    if not reply.ok:
        raise UnavailableError(f"{url}: the server answered {reply.status_code}")
    return reply.content
