import numpy as np
import pytest

import contactlib as cl
from contactlib.types.alignment import check_relatives

FAMILY, OTHER = cl.example("6zu5SQ0").alignment, cl.example().alignment
QUERY, *ROWS = FAMILY.rows


@pytest.mark.parametrize("split", ["train", "validation", "examples", "casp12"])
def test_packaged_families_and_their_parts_pass(split):
    for protein in cl.packaged_proteins(split):
        whole = protein.alignment
        for alignment in (whole, whole.subsample(2), whole.subsample(5), whole.take_columns(range(whole.length)[5:41])):
            check_relatives(alignment)


@pytest.mark.parametrize("split", ["train", "validation", "psicov150", "casp12", "casp13"])
def test_the_corpus_passes(data, split):
    for protein in cl.read_corpus(split, data("corpus")):
        check_relatives(protein.alignment)


def test_tails_remote_rows_and_low_complexity_pass():
    tail = OTHER.query
    check_relatives(cl.Alignment.from_rows([QUERY + tail, QUERY + tail[::-1], *(r + "-" * len(tail) for r in ROWS)]))
    remotest = 1 + np.argsort((FAMILY.codes[1:] == FAMILY.codes[0]).sum(1))[:5]
    check_relatives(cl.Alignment(QUERY, FAMILY.codes[[0, *remotest]]))
    check_relatives(cl.Alignment.from_rows(["Q" * 99 + "P", "P" + "Q" * 99]))


@pytest.mark.parametrize("copies", [0, 40])
@pytest.mark.parametrize(
    "rows",
    [
        ["".join(np.random.default_rng(0).permutation(list(QUERY))), *ROWS],
        [OTHER.query[: len(QUERY)], *ROWS],
        [QUERY[1:] + "A", *ROWS],
        [QUERY, *(OTHER.query[start:][: len(QUERY)] for start in range(0, 90, 9))],
    ],
    ids=["shuffled", "another family", "shifted", "unaligned"],
)
def test_strangers_are_refused(write, rows, copies):
    content = "".join(f">s{k}\n{row}\n" for k, row in enumerate(rows + rows[:1] * copies))
    with pytest.raises(cl.ContactlibError, match="input: the rows are no relatives of the query"):
        cl.read_alignment(write(content))


FOREIGN = [row[: len(QUERY)] for row in OTHER.rows]


@pytest.mark.parametrize(
    "rows",
    [FAMILY.rows + FOREIGN, FAMILY.rows * 9 + FOREIGN[:6], FAMILY.rows[:4] + FOREIGN[1:13]],
    ids=["two alignments", "a shallow one after a deep one", "few relatives"],
)
def test_a_second_family_is_refused(write, rows):
    with pytest.raises(cl.ContactlibError, match=r"input: the rows from about row \d+ on are another family"):
        cl.read_alignment(write("\n".join(rows)))


def test_sorted_rows_two_searches_chance_hits_and_two_domains_pass():
    ranked = sorted(ROWS, key=lambda row: -sum(a == b for a, b in zip(row, QUERY, strict=True)))
    chance = ["".join(np.random.default_rng(seed).permutation(list(QUERY))) for seed in range(5)]
    for rows in (ranked, ranked[:3] + ranked[-20:], ranked[::2] + ranked[1::2], ranked + chance):
        check_relatives(cl.Alignment.from_rows([QUERY, *rows]))
    first = [row + junk[:15] + "-" * (len(QUERY) - 15) for row, junk in zip(ROWS, chance * len(ROWS), strict=False)]
    check_relatives(cl.Alignment.from_rows([QUERY + FOREIGN[0], *first, *("-" * len(QUERY) + row for row in FOREIGN)]))
