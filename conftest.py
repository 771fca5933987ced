"""How the tests and the notebooks are shared between processes."""

import pytest


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A file stays in one process, for its kernel or its fixtures. The reruns are long, so each goes where it can."""
    for item in items:
        if item.path.name != "test_reruns.py":
            item.add_marker(pytest.mark.xdist_group(f"{item.path.parent.name}/{item.path.name}"))
