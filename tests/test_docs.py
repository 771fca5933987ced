"""The worked examples of the manual, run as they stand."""

import re
import shlex
from pathlib import Path

import pytest
from matplotlib import pyplot

from tests.databases import databases  # noqa: F401

PAGES = ["your-proteins.md", "your-method.md"]


@pytest.mark.usefixtures("databases")
@pytest.mark.parametrize("page", PAGES)
def test_the_examples_of_a_page_run_in_order(page, tmp_path, monkeypatch, shell):
    """Python blocks share their names. A shell block has one contactlib command a line."""
    text = (Path(__file__).parents[1] / "docs" / page).read_text("utf-8")
    blocks, names = re.findall(r"(?ms)^```(python|bash)\n(.*?)^```", text), {}
    assert blocks
    monkeypatch.chdir(tmp_path)
    for language, code in blocks:
        if language == "python":
            exec(compile(code, page, "exec"), names)
        for line in code.splitlines() if language == "bash" else ():
            program, *words = shlex.split(line, comments=True)
            status, _, error = shell(*words)
            assert (program, status) == ("contactlib", 0), f"{line}\n{error}"
    pyplot.close("all")
