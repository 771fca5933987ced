"""All that comes over the network: reference files, downloaded once, and requests that never wait for ever."""

import csv
import os
from pathlib import Path
from typing import Any

import pooch
import requests

from contactlib import __version__
from contactlib.io.locations import DATA
from contactlib.io.text import one_line
from contactlib.types import ContactlibError, UnavailableError

FETCH_TIMEOUT = 5  # seconds
REQUEST_TIMEOUT = (10, 120)  # seconds to connect, and to wait for the next byte


def cache_folder() -> Path:
    """``CONTACTLIB_CACHE``, or else the user's cache folder."""
    return Path(os.environ.get("CONTACTLIB_CACHE") or pooch.os_cache("contactlib"))


def fetch(name: str) -> Path:
    """The path of one of the files in ``data/downloads.csv``, such as ``reference/T0866.a3m``, checked by SHA-256.

    Raises `UnavailableError` if it is neither on this machine nor to be had from the network.
    """
    with (DATA / "downloads.csv").open() as file:
        entry = next((row for row in csv.DictReader(file) if row["file"] == name), None)
    if entry is None:
        raise ContactlibError(f"{name!r} is not a file that contactlib knows where to find")
    for folder in (os.environ.get("CONTACTLIB_DATA"), cache_folder()):
        if folder and (path := Path(folder, name)).exists():
            if pooch.file_hash(str(path)) != entry["sha256"]:
                raise ContactlibError(
                    f"{path}: the file is damaged (its SHA-256 is wrong): delete it to download it again"
                )
            return path
    target = cache_folder() / name
    downloader = pooch.HTTPDownloader(timeout=FETCH_TIMEOUT)
    pooch.get_logger().setLevel("WARNING")
    try:
        pooch.retrieve(entry["url"], entry["sha256"], target.name, target.parent, downloader=downloader)
    except ValueError as error:
        raise UnavailableError(f"{name} was damaged in the download (its SHA-256 is wrong)") from error
    except OSError as error:
        raise UnavailableError(f"{name} is not in CONTACTLIB_DATA and could not be downloaded") from error
    return target


def request(method: str, url: str, contact: str = "", **options: Any) -> requests.Response:
    """The reply, whatever its status. Raises `UnavailableError` if there is none. ``contact`` is the user's address."""
    agent = f"contactlib/{__version__}" + (f" {one_line(contact, 200)}" if contact else "")
    try:
        return requests.request(method, url, headers={"User-Agent": agent}, timeout=REQUEST_TIMEOUT, **options)
    except requests.RequestException as error:
        raise UnavailableError(f"{url}: no reply ({type(error).__name__})") from error


def download(url: str, contact: str = "") -> bytes:
    """The content at an address."""
    reply = request("GET", url, contact)
    if not reply.ok:
        raise UnavailableError(f"{url}: the server answered {reply.status_code}")
    return reply.content
