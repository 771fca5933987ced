"""Lesson 5: the nearest-centre rule, and a genetic algorithm."""

from collections.abc import Callable
from typing import Any

import numpy as np

from contactlib.course.exercises.exercise import WrongAnswerError, exercise
from contactlib.course.exercises.samples import noise


@exercise(
    lambda: {
        "three points in a plane": (np.array([[0.0, 1], [2, 2], [3, 0]]), np.array([[0.0, 0], [3, 2]])),
        "vectors of 460": (noise(5, 460), noise(2, 460)),
    },
    {
        "a positive margin should mean that the contact centre is the nearer": (
            "other - to_contact",
            "contact - to_other",
        ),
        "use distances, not their squares": ("to_other - to_contact", "to_other**2 - to_contact**2"),
    },
)
def margins(vectors: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """(n, V) vectors and (2, V) centres, non-contact first -> (n,) by how much the contact centre is the nearer."""
    to_other = np.linalg.norm(vectors - centres[0], axis=1)
    to_contact = np.linalg.norm(vectors - centres[1], axis=1)
    return to_other - to_contact


@exercise(
    lambda: {
        f"the chromosome {letters}": (np.array([1.0, 2, 3, 4, 5, 6, 3, 8]), letters)
        for letters in ("cbbabcca", "bcbcbcbc", "abbaabbb")
    },
    {
        "scale the sums so that they add up to 1": (" / sum(sums)", ""),
        "an `a` ends a run: the `b`s on its two sides are not added together": (
            "previous = letter",
            'previous = previous if letter == "a" else letter',
        ),
    },
)
def merged(vector: np.ndarray, chromosome: str) -> np.ndarray:
    """Drop the values at an a, add up each run of b or of c into one, and scale what is left to add up to 1."""
    sums: list[float] = []
    previous = "a"
    for value, letter in zip(vector, chromosome, strict=True):
        if letter != "a" and letter == previous:
            sums[-1] += value
        elif letter != "a":
            sums.append(value)
        previous = letter
    return np.array(sums) / sum(sums)


def _shares_chosen(answer: Callable[..., Any], fitness: list[int]) -> dict[str, Any]:
    chosen = np.asarray(answer(np.array(fitness, float), 20_000, np.random.default_rng(0)))
    return {"how often each is chosen": np.bincount(chosen, minlength=len(fitness)) / 20_000}


@exercise(
    lambda: {f"the fitnesses {fitness}": (fitness,) for fitness in ([1000, 1002, 1005], [7, 7, 7, 7], [9, 0])},
    {
        "subtract the worst fitness first": (" - fitness.min()", ""),
        "a slot's width is the fitness, less the worst, plus 1": (" - fitness.min() + 1", ""),
        "add 1, so that the worst has a chance and a tie does not divide by 0": (" + 1", ""),
        "the fitter should be chosen more often": (", p=wheel / wheel.sum()", ""),
    },
    _shares_chosen,
    tolerance=0.015,
)
def select_parents(fitness: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """(population,) -> (count,) indices, drawn with replacement, with chances in proportion to fitness - worst + 1."""
    wheel = fitness - fitness.min() + 1
    return random.choice(len(fitness), count, p=wheel / wheel.sum())


@exercise(
    lambda: {f"a cut at {cut}": ("aaabbbc", "cbcacab", cut) for cut in (1, 3, 6)},
    {
        "the second child has the father's head and the mother's tail, in that order": (
            "father[:cut] + mother[cut:]",
            "mother[cut:] + father[:cut]",
        ),
        "the head is the first `cut` letters": ("    first =", "    cut += 1\n    first ="),
    },
)
def crossover(mother: str, father: str, cut: int) -> tuple[str, str]:
    """Two children: the mother's first `cut` letters with the rest of the father's, and then the other way round."""
    first = mother[:cut] + father[cut:]
    second = father[:cut] + mother[cut:]
    return first, second


def _letters_after(answer: Callable[..., Any], letter: str, rate: float) -> dict[str, Any]:
    if not isinstance(result := answer(letter * 20_000, rate, np.random.default_rng(0)), str):
        raise WrongAnswerError('the result should be a string: "".join(letters) makes one')
    return {"the shares of a, b and c afterwards": np.array([result.count(one) / 20_000 for one in "abc"])}


@exercise(
    lambda: {
        f"a long string of {one!r} at a rate of {rate}": (one, rate) for one, rate in (("a", 0.3), ("b", 1), ("c", 0))
    },
    {
        "a letter that mutates must become one of the other two": (
            '.replace(letters[k], "")[random.integers(2)]',
            "[random.integers(3)]",
        ),
        "a letter changes when the random number is below the rate": ("< rate", ">= rate"),
    },
    _letters_after,
    tolerance=0.015,
)
def mutate(chromosome: str, rate: float, random: np.random.Generator) -> str:
    """Each letter changes with probability `rate`, to either of the other two with equal chances."""
    letters = list(chromosome)
    for k in np.flatnonzero(random.random(len(letters)) < rate):
        letters[k] = "abc".replace(letters[k], "")[random.integers(2)]
    return "".join(letters)


def _generation(answer: Callable[..., Any], size: int) -> dict[str, Any]:
    """Half of the population is all a and fit, half all b and unfit, and one, the fittest, is all c."""
    population = ["a" * 200, "b" * 200] * (size // 2)
    population[5:6] = ["c" * 200] * (1 + size % 2)
    fitness = np.array([{"a": 18.0, "b": 10.0, "c": 19.0}[one[0]] for one in population])
    runs = [answer(population, fitness, 0.05, np.random.default_rng(seed)) for seed in range(12)]
    if any(len(run) != size for run in runs):
        raise WrongAnswerError(f"the next generation should have {size} members too, and yours has {len(runs[0])}")
    if any(run[0] != "c" * 200 for run in runs):
        raise WrongAnswerError("the first member should be the fittest of the old generation, unchanged")
    children = [child for run in runs for child in run[1:]]
    if np.mean([any(child.count("b") > 20 for child in run) for run in runs]) < 0.6:
        raise WrongAnswerError("most generations have no unfit parent at all: select anew for each couple")
    ends = [[max("abc", key=end.count) for end in (child[:9], child[-9:])] for child in children]
    heads = [child.count(head) for child, (head, tail) in zip(children, ends, strict=True) if head != tail]
    if heads and max(heads) < 100:
        raise WrongAnswerError("every cut falls in the first half of the chromosome")
    return {
        "the share of letters from unfit parents": np.mean([child.count("b") / 200 for child in children]),
        "the share of children that are mutated": np.mean([len(set(child)) == 3 for child in children]),
        "the share of children whose ends have different parents": np.mean([head != tail for head, tail in ends]),
    }


@exercise(
    lambda: {f"a population of {size}": (size,) for size in (40, 41)},
    {
        "mutate each child": ("mutate(child, rate, random)", "child"),
        "cross the parents over": (
            "crossover(population[mother], population[father], cut)",
            "(population[mother], population[father])",
        ),
        "choose the parents by their fitness": ("select_parents(fitness,", "select_parents(0 * fitness,"),
        "draw the cut from the length of a chromosome, not of the population": (
            "len(population[0])",
            "len(population)",
        ),
    },
    _generation,
    tolerance=0.08,
)
def next_generation(population: list[str], fitness: np.ndarray, rate: float, random: np.random.Generator) -> list[str]:
    """As many chromosomes again: first the fittest, unchanged; then mutated children of selected parents."""
    children = [population[fitness.argmax()]]
    while len(children) < len(population):
        mother, father = select_parents(fitness, 2, random)
        cut = int(random.integers(1, len(population[0])))
        children += [mutate(child, rate, random) for child in crossover(population[mother], population[father], cut)]
    return children[: len(population)]
