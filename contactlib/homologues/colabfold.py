"""Alignments from ColabFold's MMseqs2 server. The sequence leaves the machine, so this runs only when asked for."""

import hashlib
import io
import logging
import os
import random
import tarfile
import threading
import time
import zlib
from typing import Any

from contactlib.io.alignments import parse_alignment, read_alignment, write_alignment
from contactlib.io.downloads import cache_folder, download, request
from contactlib.io.text import decode, naming
from contactlib.types import Alignment, ContactlibError, UnavailableError
from contactlib.types.limits import MAX_FILE_BYTES

SERVER = "https://api.colabfold.com"
PAUSE = 5.0  # seconds between requests, and up to as much again at random
MAX_PAUSE = 120.0  # while the server limits requests, the pause doubles up to this
MAX_WAIT = 3_600.0  # seconds for one query
MAX_SETBACKS = 10  # replies in a row that make no sense
_MEMBERS = ("uniref.a3m", "bfd.mgnify30.metaeuk30.smag30.a3m")
_ONE_AT_A_TIME = threading.Lock()


def colabfold(sequence: str, server: str = SERVER) -> Alignment:
    """Search UniRef and the environmental databases. The answer is cached, so a sequence is sent once."""
    server = server.rstrip("/")
    cached = cache_folder() / "colabfold" / f"{hashlib.sha256(f'{server} {sequence}'.encode()).hexdigest()[:32]}.a3m"
    with _ONE_AT_A_TIME:
        if not cached.exists():
            ticket = _run(sequence, server)
            with naming(server):
                alignment = _unpack(_result(f"{server}/result/download/{ticket}"))
                if alignment.query != sequence:
                    raise ContactlibError("the server's alignment is of another sequence")
            write_alignment(alignment, cached)
    return read_alignment(cached)


def _contact() -> str:
    """The address at which the server's keepers ask to be able to reach the user. No other server is given it."""
    return os.environ.get("CONTACTLIB_CONTACT", "").strip()


def _pause(seconds: float) -> None:
    time.sleep(seconds * (1 + random.random()))


def _reply(method: str, url: str, **options: Any) -> dict[str, Any]:
    """The server's JSON. Anything else, or no reply, is an unknown status."""
    try:
        reply = request(method, url, _contact(), **options)
        content = {"status": "RATELIMIT"} if reply.status_code == 429 else reply.json()
    except (UnavailableError, ValueError):
        return {"status": "UNKNOWN"}
    return content if isinstance(content, dict) else {"status": "UNKNOWN"}


def _run(sequence: str, server: str) -> str:
    """Submit, then poll; returns the finished ticket's id."""
    ticket, setbacks, pause, deadline = None, 0, PAUSE, time.monotonic() + MAX_WAIT
    while True:
        if ticket is None:
            reply = _reply("POST", f"{server}/ticket/msa", data={"q": f">101\n{sequence}\n", "mode": "env"})
        else:
            reply = _reply("GET", f"{server}/ticket/{ticket}")
        status = reply.get("status")
        if status == "ERROR":
            raise ContactlibError(f"{server}: the search failed: check the sequence, or try again in an hour")
        if status == "MAINTENANCE":
            raise UnavailableError(f"{server}: the server is under maintenance: try again later")
        if status in ("PENDING", "RUNNING", "COMPLETE") and (ticket := ticket or reply.get("id")):
            if status == "COMPLETE":
                return str(ticket)
            setbacks, pause = 0, PAUSE
        elif status == "RATELIMIT":
            if pause == PAUSE:
                logging.getLogger("contactlib").warning("%s is limiting requests: waiting for a turn", server)
            setbacks, pause = 0, min(2 * pause, MAX_PAUSE)
        elif (setbacks := setbacks + 1) >= MAX_SETBACKS:
            raise UnavailableError(f"{server}: no usable reply after {setbacks} tries: try again later")
        if time.monotonic() > deadline:
            cause = "the server is still limiting requests" if status == "RATELIMIT" else "no result"
            raise UnavailableError(f"{server}: {cause} after {MAX_WAIT / 60:.0f} minutes: try again later")
        _pause(pause)


def _result(url: str) -> bytes:
    for _ in range(2):
        try:
            return download(url, _contact())
        except UnavailableError:
            _pause(PAUSE)
    return download(url, _contact())


def _unpack(archive: bytes) -> Alignment:
    """The two A3M files as one alignment. They are read in memory: nothing is extracted."""
    texts = []
    try:
        with tarfile.open(fileobj=io.BytesIO(archive), mode="r:gz") as tar:
            for name in _MEMBERS:
                if tar.getmember(name).size > MAX_FILE_BYTES or (file := tar.extractfile(name)) is None:
                    raise ContactlibError(f"{name} in the result is not an alignment")
                texts.append(decode(file.read()))
    except (tarfile.TarError, KeyError, EOFError, zlib.error) as error:
        raise ContactlibError("the result is damaged or incomplete") from error
    return parse_alignment("\n".join(texts))
