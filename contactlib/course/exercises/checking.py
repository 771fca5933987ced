"""Judge a student's answer, and say what is wrong with it."""

import traceback
import warnings
from collections.abc import Callable
from functools import wraps
from operator import length_hint
from typing import Any, NamedTuple

import numpy as np
import torch

from contactlib.course.exercises.exercise import EXERCISES, Exercise, WrongAnswerError
from contactlib.devices import seeded
from contactlib.types import ContactlibError

Answer = Callable[..., Any]


class Verdict(NamedTuple):
    """Whether an answer is right, and what to tell its writer."""

    right: bool
    message: str


def check(answer: Answer) -> Answer:
    """Try your function or class on several inputs. Returns it if it is right, and otherwise the solution."""
    if (name := getattr(answer, "__name__", "")) not in EXERCISES:
        raise ContactlibError(f"no exercise is named {name!r}: keep the name that the lesson gave it")
    right, message = judge(answer)
    print(f"{message}\nThe cells below use {f'your {name}' if right else 'the solution'}.")
    if not right:
        return EXERCISES[name].solution
    return answer if isinstance(answer, type) else _on_copies(answer)


def judge(answer: Answer) -> Verdict:
    """The first input that an answer gets wrong, and the slip that gives the same results, if there is one."""
    exercise = EXERCISES[answer.__name__]
    results = _results(exercise, answer)
    if all(isinstance(result, NotImplementedError) for result in results.values()):
        return Verdict(False, "Not tried yet.")
    expected = _results(exercise, exercise.solution)
    faults = {name: _fault(results[name], expected[name], exercise.tolerance) for name in expected}
    if not any(faults.values()):
        return Verdict(True, f"Correct on all {len(expected)} inputs.")
    name = next(name for name, fault in faults.items() if fault)
    message = f"Not yet. For {name}, {faults[name]}."
    for hint in exercise.slips:
        slipped = _results(exercise, exercise.with_slip(hint))
        if all(_alike(results[name], slipped[name], exercise.tolerance) for name in expected):
            return Verdict(False, f"{message}\nHint: {hint}.")
    first, *others = results.values()
    if not isinstance(first, Exception | None) and all(_alike(first, other, 0) for other in others):
        message += "\nHint: your answer is the same whatever the input."
    return Verdict(False, message)


def _on_copies(function: Answer) -> Answer:
    """An answer may work in place, and must not change the arrays that later cells read."""

    def copied(value: Any) -> Any:
        if isinstance(value, torch.Tensor):
            return value.clone()
        return value.copy() if isinstance(value, np.ndarray | list) else value

    @wraps(function)
    def call(*arguments: Any, **named: Any) -> Any:
        return function(*map(copied, arguments), **{name: copied(value) for name, value in named.items()})

    return call


def _results(exercise: Exercise, answer: Answer) -> dict[str, Any]:
    """What is observed for each input, or the error that it raised. The student's random numbers are not disturbed."""
    results = {}
    with seeded(0, torch.device("cpu")), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for name, arguments in exercise.inputs().items():
            try:
                results[name] = exercise.observe(answer if isinstance(answer, type) else _on_copies(answer), *arguments)
            except Exception as error:  # whatever the student's code raises
                results[name] = error
    return results


def _alike(first: Any, second: Any, tolerance: float) -> bool:
    """Whether two results, either of which may be anything at all, are the same."""
    try:
        shown_whole = "..." not in repr(first)  # a large array shows only its corners
        return (shown_whole and repr(first) == repr(second)) or not _fault(first, second, tolerance)
    except (KeyError, RuntimeError, TypeError, ValueError):
        return False


def _fault(result: Any, expected: Any, tolerance: float) -> str:
    """How a result differs from the right one, or nothing if it does not."""
    if isinstance(result, Exception):
        return _describe(result)
    if result is None:
        return "your code returned nothing: it needs a `return`, of the result and not of a call that works in place"
    if isinstance(expected, dict):  # several observations, by name
        faults = ((name, _fault(result[name], expected[name], tolerance)) for name in expected)
        return next((f"in {name}, {fault}" for name, fault in faults if fault), "")
    if isinstance(expected, tuple):
        if not isinstance(result, tuple | list | np.ndarray) or length_hint(result) != len(expected):
            return f"you should return {len(expected)} things"
        result, expected = ({f"returned value {k + 1}": item for k, item in enumerate(x)} for x in (result, expected))
        return _fault(result, expected, tolerance)
    if isinstance(expected, str):
        return "" if isinstance(result, str) and result == expected else f"expected {expected!r} and got {result!r}"
    return _wrong_kind(result, expected) or _wrong_values(_numbers(result), _numbers(expected), tolerance)


def _describe(error: Exception) -> str:
    if isinstance(error, WrongAnswerError):
        return str(error)
    if isinstance(error, NotImplementedError):
        return "your code still reaches `raise NotImplementedError`"
    own = [frame for frame in traceback.extract_tb(error.__traceback__) if "ipykernel" in frame.filename]
    place = f" at `{own[-1].line}`" if own and own[-1].line else ""
    return f"{type(error).__name__} was raised{place}: {error}".rstrip(".")


def _wrong_kind(result: Any, expected: Any) -> str:
    """Later cells index with the result, or take its gradient, so more than its values must be right."""
    if isinstance(expected, torch.Tensor):
        if not isinstance(result, torch.Tensor):
            return f"the result should be a torch tensor, and yours is a {type(result).__name__}"
        if expected.requires_grad and not result.requires_grad:
            return "no gradient can pass through your result: use torch throughout, without .item() or .detach()"
        return "" if result.dtype == expected.dtype else f"the result should be of {expected.dtype}, not {result.dtype}"
    if np.isscalar(expected):
        is_number = isinstance(result, int | float | np.number | np.ndarray) and _kind(result) in "iuf"
        return "" if is_number else f"the result should be a plain number, and yours is a {type(result).__name__}"
    if not isinstance(result, type(expected)):
        kind = "list" if isinstance(expected, list) else "NumPy array"
        return f"the result should be a {kind}, and yours is a {type(result).__name__}"
    kinds, wanted = {
        "b": ("b", "True or False (dtype=bool)"),
        "i": ("iu", "integers (dtype=int)"),
        "f": ("iuf", "numbers"),
    }[_kind(expected)]
    held = {"b": "True and False", "i": "integers", "f": "floats"}.get(_kind(result), "something else")
    return "" if _kind(result) in kinds else f"the result should hold {wanted}, and yours holds {held}"


def _kind(values: Any) -> str:
    """NumPy's letter for what they are. A ragged list, or one of tensors with gradients, is not numbers."""
    try:
        return np.asarray(values).dtype.kind
    except (RuntimeError, ValueError):
        return "O"


def _numbers(values: Any) -> np.ndarray:
    return np.asarray(values.detach() if isinstance(values, torch.Tensor) else values, float)


def _wrong_values(result: np.ndarray, expected: np.ndarray, tolerance: float) -> str:
    if result.shape != expected.shape:
        return f"the result should have shape {expected.shape}, and yours has {result.shape}"
    wrong = ~np.isclose(result, expected, rtol=tolerance, atol=tolerance, equal_nan=True)
    if not wrong.any():
        return ""
    at = tuple(np.argwhere(wrong)[0].tolist())
    place = f"{wrong.sum()} of {wrong.size} entries are wrong: at {list(at)}, " if at else ""
    return f"{place}expected {expected[at]:.4g} and got {result[at]:.4g}"
