"""Lesson 8: how sure a mean is, and whether a test protein has relatives in the training set."""

from collections.abc import Callable
from typing import Any

import numpy as np

from contactlib.course.exercises.exercise import WrongAnswerError, exercise
from contactlib.course.exercises.samples import noise


def _interval(answer: Callable[..., Any], *values: np.ndarray) -> Any:
    return answer(*values, np.random.default_rng(0))


@exercise(
    lambda: {"25 values": (noise(25),), "skewed values": (noise(12) ** 4 / 2,), "equal values": (np.full(9, 0.4),)},
    {
        "your means hardly differ: draw with replacement, and take one mean for each resample": (
            "random.choice(values, (10_000, len(values)))",
            "values[None]",
        ),
        "take the percentiles of the means, not of the values": ("percentile(means", "percentile(values"),
        "a 95% interval leaves out 2.5% on each side": ("[2.5, 97.5]", "[5, 95]"),
    },
    _interval,
    tolerance=0.03,
)
def bootstrap(values: np.ndarray, random: np.random.Generator) -> tuple[float, float]:
    """(n,) -> low, high: the 2.5th and 97.5th percentiles of the means of 10,000 resamples, each of n values."""
    resamples = random.choice(values, (10_000, len(values)))
    means = resamples.mean(axis=1)
    low, high = np.percentile(means, [2.5, 97.5])
    return low, high


@exercise(
    lambda: {
        "a small but steady gain": (noise(20), noise(20) + 0.3 + noise(20, 1)[:, 0] / 10),
        "a loss": (noise(15), noise(15, 1)[:, 0] / 2 - 1),
    },
    {
        "bootstrap the differences, rather than taking their own percentiles": (
            "bootstrap(gains, random)",
            "np.percentile(gains, [2.5, 97.5])",
        ),
        "bootstrap the differences, not each method alone": (
            "bootstrap(gains, random)",
            "np.subtract(bootstrap(second, random), bootstrap(first, random)[::-1])",
        ),
        "the gain is second minus first": ("second - first", "first - second"),
        "subtract protein by protein, and then resample the differences": (
            "bootstrap(gains, random)",
            "np.percentile(np.subtract(*[random.choice(x, (len(x), 9999)).mean(0) for x in (second, first)]),"
            "[2.5, 97.5])",
        ),
    },
    _interval,
    tolerance=0.04,
)
def paired_gain(first: np.ndarray, second: np.ndarray, random: np.random.Generator) -> tuple[float, float, float]:
    """Two methods' (n,) scores on the same proteins -> the second's mean gain, and its bootstrap low and high."""
    gains = second - first
    low, high = bootstrap(gains, random)
    return gains.mean(), low, high


def _listed(answer: Callable[..., Any], *arguments: Any) -> str:
    if not isinstance(found := answer(*arguments), set):
        raise WrongAnswerError(f"the result should be a set, and yours is a {type(found).__name__}")
    return " ".join(sorted(found))


@exercise(
    lambda: {
        "one row": (["MKVLW"], 3),
        "rows with gaps": (["MK-VL", "-RIVL"], 3),
        "a row that is too short": (["MK--", "MKVA"], 4),
    },
    {
        "take the gaps out first": ('row.replace("-", "")', "row"),
        "the last word ends at the last letter": (" + 1)", ")"),
        "every word has exactly `size` letters": (" - size + 1", ""),
    },
    _listed,
)
def words(rows: list[str], size: int) -> set[str]:
    """Every run of `size` letters that occurs in any of the rows, once their gaps are taken out."""
    found: set[str] = set()
    for row in rows:
        letters = row.replace("-", "")
        found.update(letters[k : k + size] for k in range(len(letters) - size + 1))
    return found


_FAMILIES = {"a": {"MKV", "KVL", "VLW"}, "b": {"MKV", "GHS"}, "c": {"PPR"}, "d": {"KVL", "VLW", "LWE", "WEE"}}


@exercise(
    lambda: {f"at least {n} shared": ({"MKV", "KVL", "VLW", "AAA"}, _FAMILIES, n) for n in (1, 2, 3, 4)},
    {
        "a family that shares exactly `at_least` words counts": (">= at_least", "> at_least"),
        "count the words that both have, with &": ("query & theirs", "query | theirs"),
    },
    _listed,
)
def relatives(query: set[str], families: dict[str, set[str]], at_least: int) -> set[str]:
    """The names of the families that share `at_least` words or more with the query's family."""
    shared = {name: len(query & theirs) for name, theirs in families.items()}
    return {name for name, count in shared.items() if count >= at_least}
