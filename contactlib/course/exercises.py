"""The self-checks of the course's exercises. Each brings its own input, so one mistake spoils nothing after it."""

from collections.abc import Callable
from typing import Any

import numpy as np

import contactlib as cl
from contactlib.genetic.evolution import transform
from contactlib.types import Floats

Case = tuple[tuple[Any, ...], Any]  # the arguments, and the right answer


def check(function: Callable[..., Any]) -> None:
    """Try the reader's function on a small input, and say how it went."""
    print(verdict(function))


def verdict(function: Callable[..., Any]) -> str:
    """What `check` prints."""
    arguments, expected = _CASES[function.__name__]()
    try:
        answer = function(*arguments)
        if answer is None:
            return "Not tried yet: fill in the function above, and run this cell again."
        if np.shape(answer) != np.shape(expected):
            return f"Not yet: the answer should have shape {np.shape(expected)}, and yours has {np.shape(answer)}."
        same = (
            answer == expected
            if isinstance(expected, str)
            else np.allclose(np.asarray(answer, float), expected, atol=1e-3)
        )
    except Exception as error:  # whatever the reader's code raises
        return f"Not yet: your function raised {type(error).__name__}: {error}"
    if same:
        return "Correct."
    return f"Not yet: expected {_brief(expected)}, and got {_brief(answer)}."


def _brief(value: Any) -> str:
    return (
        repr(value)
        if isinstance(value, str)
        else np.array2string(np.asarray(value), precision=3, threshold=12, edgeitems=2)
    )


def _native() -> cl.Structure:
    return cl.example("1ctfA").structure


def _scores() -> Floats:
    """A fair but imperfect prediction of `_native`, between 0 and 1, that rests on no random numbers."""
    blurred = _native().distances() + 4 * np.sin(np.multiply.outer(*[np.arange(1.0, len(_native()) + 1)] * 2))
    return 1 / (1 + np.exp(blurred - 7))


def _toy() -> cl.Alignment:
    return cl.Alignment.from_rows(["MKVLWEEFGH", "MKVLWEEFAA", "MKVLYDDFGH", "AKILYDQF--", "GHSTEPPRNC"])


def _columns() -> Case:
    alignment = cl.Alignment.from_rows(
        ["KEAAAAAA", "EKCCCCCC", "KEDDDDDD", "RDFFFFFF", "KDGGGGGG"]
    )  # all weights are 1
    return (alignment.codes[:, 0], alignment.codes[:, 1]), cl.mutual_information(alignment, correct=False)[0, 1]


def _count_selected() -> Case:
    scores = _scores() ** 8
    return (scores,), len(cl.select_contacts(cl.Prediction("A" * len(scores), scores))[0])


def _expected_precision() -> Case:
    i, j = cl.Prediction("A" * len(_scores()), _scores()).top(len(_scores()), 24)
    return (_scores(),), _scores()[i, j].mean()


_SQUARE = np.array([[0.0, 1, 4], [1, 0, 2], [4, 2, 0]])
_CASES: dict[str, Callable[[], Case]] = {
    "count_confident": lambda: ((_scores(), 0.5), np.triu(_scores() > 0.5, 24).sum()),
    "best_partner": lambda: ((_scores(), 3), 9 + _scores()[3, 9:].argmax()),
    "contact_map": lambda: ((_native().atom("CB"),), _native().contacts()),
    "top_precision": lambda: (
        (_scores(), _native().contacts(), len(_native()) // 2),
        cl.precision(_scores(), _native(), 2),
    ),
    "drop_insertions": lambda: (("MKvl-WE..eF",), "MK-WEF"),
    "effective_number": lambda: ((_toy().codes, 0.7), cl.meff(_toy())),
    "column_information": _columns,
    "apply_apc": lambda: ((_SQUARE,), _SQUARE - np.outer([5, 3, 6], [5, 3, 6]) / 14),
    "merge": lambda: ((np.arange(1.0, 9), "cbbabcca"), transform(np.arange(1.0, 9), "cbbabcca")),
    "nearer_to_contact": lambda: (
        (np.array([[0.0, 1], [2, 2], [3, 0]]), np.array([0.0, 0]), np.array([3.0, 2])),
        [0, 1, 1],
    ),
    "to_pairs": lambda: ((np.array([1.0, 2, 4, 8, 16]), 1, 4), [2, 4, 16]),
    "log_loss": lambda: ((np.array([0.5, 0.25, 0.75]), np.array([1, 0, 0])), np.log(2 * 4 / 3 * 4) / 3),
    "receptive_field": lambda: (([1, 1, 2, 4],), 17),
    "patch_cost": lambda: ((100, 41), 94 * 95 / 2 * 41**2 / 100**2),
    "standard_error": lambda: ((np.array([0.1, 0.3, 0.5, 0.9]),), np.sqrt(0.35 / 3) / 2),
    "best_possible": lambda: ((_native().contacts(),), cl.precision(-_native().distances(), _native())),
    "count_selected": _count_selected,
    "tm_from_distances": lambda: ((np.array([0.0, 4.4, 8.8] * 10), 140), 10 * (1 + 1 / 2 + 1 / 5) / 140),
    "agreement": lambda: (([(1, 30), (2, 40), (5, 50), (6, 60)], [(2, 40), (6, 60), (7, 70), (8, 80)]), 0.5),
    "near_miss": lambda: ((np.array([5.0, 7.9, 8.5, 9.9, 10.5, 30]),), 0.5),
    "attention_map": lambda: ((np.log(3) * np.eye(2, 4), 2 * np.eye(2, 4) * [[1], [2]]), [[0.75, 0.25], [0.1, 0.9]]),
    "perplexity": lambda: ((np.array([0.5, 0.125, 0.25]),), 4.0),
    "coverage_by_column": lambda: ((["MKVL", "M-V-", "--VL", "AK--"],), [0.75, 0.5, 0.75, 0.5]),
    "expected_precision": _expected_precision,
}
