"""HTTP requests that name the tool and never wait for ever."""

from __future__ import annotations

from typing import Any

import requests

from contactlib import __version__
from contactlib.types.errors import UnavailableError

TIMEOUT = (10, 120)  # seconds to connect, and to wait for the next byte


def request(method: str, url: str, **options: Any) -> requests.Response:
    """The reply, whatever its status. Raises `UnavailableError` if there is none."""
    try:
        return requests.request(
            method, url, headers={"User-Agent": f"contactlib/{__version__}"}, timeout=TIMEOUT, **options
        )
    except requests.RequestException as error:
        raise UnavailableError(f"{url}: no reply ({type(error).__name__})") from error


def download(url: str) -> bytes:
    """The content at an address."""
    reply = request("GET", url)
    if not reply.ok:
        raise UnavailableError(f"{url}: the server answered {reply.status_code}")
    return reply.content
