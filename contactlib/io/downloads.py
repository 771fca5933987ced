"""Reference files that the package may not hold: found in ``CONTACTLIB_DATA``, or downloaded once and cached."""

import csv
import os
from pathlib import Path

import pooch

from contactlib.io.locations import DATA
from contactlib.types import ContactlibError, UnavailableError

TIMEOUT = 5  # seconds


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
    downloader = pooch.HTTPDownloader(timeout=TIMEOUT)
    pooch.get_logger().setLevel("WARNING")
    try:
        pooch.retrieve(entry["url"], entry["sha256"], target.name, target.parent, downloader=downloader)
    except ValueError as error:
        raise UnavailableError(f"{name} was damaged in the download (its SHA-256 is wrong)") from error
    except OSError as error:
        raise UnavailableError(f"{name} is not in CONTACTLIB_DATA and could not be downloaded") from error
    return target
