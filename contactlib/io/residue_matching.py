"""Which residue of a query each residue of a structure is, and what its author calls it."""

import re
from itertools import chain as in_turn, count
from string import ascii_uppercase

import numpy as np

from contactlib.types import Ints

_MATCH, _MISMATCH, _UNKNOWN = 5.0, -3.0, 1.0
_GAP, _GAP_AT_BREAK, _GAP_AS_NUMBERED, _EXTEND = 12.0, 2.0, 1.0, 0.01


def match_residues(chain: str, query: str, missing: Ints) -> tuple[Ints, float]:
    """Local alignment in which skipping part of the query is cheap only where the chain is broken.

    A general aligner cannot tell on which side of a missing loop a repeated letter belongs; the breaks can.

    Returns (pairs, 2) positions in the chain and in the query, and the alignment's score.

    Parameters
    ----------
    missing
        For each residue of the chain, 0 if it is bonded to the one before, else how many the numbering leaves
        out before it (at least 1). The count only settles ties.
    """
    letters, columns = np.array(list(query)), np.arange(len(query))
    scores = np.zeros((len(chain), len(query)))  # the best alignment that ends by pairing r with q
    sources = np.full((len(chain), len(query)), -1)  # the pair before it, as a flat index
    above, above_row = np.full(len(query), -np.inf), np.zeros(len(query), int)  # best in each column so far
    for r, letter in enumerate(chain):
        best, source = np.zeros(len(query)), sources[r]
        if r:
            last, start = scores[r - 1], (r - 1) * len(query)
            running = np.maximum.accumulate(last + _EXTEND * columns)
            origin = np.maximum.accumulate(np.where(running == last + _EXTEND * columns, columns, 0))
            moves = [
                (1, last - (_GAP_AT_BREAK if missing[r] and letter == "X" else 0), start + columns),  # X fits anywhere
                (2, running - _EXTEND * columns - (_GAP_AT_BREAK if missing[r] else _GAP), start + origin),
                (1, above - _GAP, above_row * len(query) + columns),  # the chain has residues that the query lacks
            ]
            if missing[r]:
                moves.append((1 + missing[r], last - _GAP_AS_NUMBERED, start + columns))
            for shift, value, where in moves:
                better = np.flatnonzero(value[:-shift] > best[shift:])
                best[better + shift], source[better + shift] = value[better], where[better]
            above_row = np.where(last >= above, r - 1, above_row)
            above = np.maximum(last, above) - _EXTEND
        scores[r] = best + np.where(
            (letters == "X") | (letter == "X"), _UNKNOWN, np.where(letters == letter, _MATCH, _MISMATCH)
        )
    path = [int(scores.argmax())]
    while sources.flat[path[-1]] >= 0:
        path.append(sources.flat[path[-1]])
    pairs = np.stack(np.divmod(path[::-1], len(query)), 1)
    return _with_mutated_ends(pairs, len(chain), len(query), missing), float(scores.max())


def _with_mutated_ends(pairs: Ints, n_chain: int, n_query: int, missing: Ints) -> Ints:
    """Local alignment drops a mutation in the last two places. Where chain and query end together, take it back."""
    (r0, q0), (r1, q1) = pairs[0], pairs[-1]
    before = r0 if r0 == q0 <= 2 and not missing[1 : r0 + 1].any() else 0
    after = n_chain - 1 - r1 if n_chain - r1 == n_query - q1 <= 3 and not missing[r1 + 1 :].any() else 0
    return np.vstack([pairs[0] + np.arange(-before, 0)[:, None], pairs, pairs[-1] + np.arange(1, after + 1)[:, None]])


def fill_numbers(known: dict[int, str], length: int) -> tuple[str, ...]:
    """A different number for each place of a query, given the author's for some places.

    The others count on from their neighbour. Where that leaves no room, they take insertion codes, and after Z
    numbers past the chain's last.

    >>> fill_numbers({1: "7", 4: "9"}, 6)
    ('6', '7', '8', '8A', '9', '10')
    """
    numbers = {place: label for label, place in {known[k]: k for k in sorted(known, reverse=True)}.items()}
    values = {place: int(re.sub(r"[^-\d]", "", label) or 0) for place, label in numbers.items()}
    first, taken, spare = min(numbers), {str(value) for value in values.values()}, count(max(values.values()) + 1)
    taken |= set(numbers.values())
    for place in (*range(first - 1, -1, -1), *range(first, length)):
        if place not in numbers:
            step = 1 if place > first else -1
            near = values[place - step]
            choices = in_turn([str(near + step)], (f"{near}{code}" for code in ascii_uppercase), map(str, spare))
            numbers[place] = next(label for label in choices if label not in taken and label != "-1000")
            values[place] = int(numbers[place].rstrip(ascii_uppercase))
            taken.add(numbers[place])
    return tuple(numbers[place] for place in range(length))
