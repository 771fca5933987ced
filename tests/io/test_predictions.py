import io
from dataclasses import fields, replace

import numpy as np
import pytest

import contactlib as cl

SEQUENCE = "MKVLWEEFGHIK"
PAIRS = [(1, 9, 0.9), (2, 12, 0.5), (3, 10, 0.25)]
EXPECTED = np.zeros((12, 12))
for i, j, p in PAIRS:
    EXPECTED[i - 1, j - 1] = EXPECTED[j - 1, i - 1] = p


def rows(pattern, pairs=PAIRS):
    return "".join(pattern.format(i=i, j=j, p=p) + "\n" for i, j, p in pairs)


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


MATRIX = "".join("".join(f"{value:e}\t" for value in row) + "\n" for row in EXPECTED)
FORMS = {
    "casp": f"PFRMAT RR\nTARGET T1\nAUTHOR é\nMODEL  1\n{SEQUENCE[:7]}\n{SEQUENCE[7:]}\n{rows('{i} {j} 0 8 {p}')}END\n",
    "three columns": rows("{i}\t{j}\t{p}"),
    "thirteen columns": "PFRMAT RR\nRMODE 2\nMODEL 1\n" + rows("{i} {j} {p}" + " 0.1" * 10) + "END",
    "reversed and unsorted": rows("{j} {i} 0 8 {p} \r\n", PAIRS[::-1]),
    "ccmpred": MATRIX + "#>META> {}\n",
    "npy": npy(EXPECTED),
    "npy, one triangle": npy(np.triu(EXPECTED)),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_scores(write, form):
    prediction = cl.read_prediction(write(FORMS[form]), SEQUENCE.lower())
    assert prediction.sequence == SEQUENCE
    np.testing.assert_allclose(prediction.scores, EXPECTED)


def test_scores_above_one_only_rank(write):
    assert cl.read_prediction(write(FORMS["casp"])).probabilities is not None
    assert cl.read_prediction(write("1 9 2.5\n2 12 -1\n"), SEQUENCE).probabilities is None


def test_unlisted_pairs_are_never_predicted(write):
    i, j = cl.read_prediction(write("1 9 2.5\n2 12 -1\n"), SEQUENCE).top(12)
    assert (list(i), list(j)) == ([0, 1], [8, 11])


@pytest.mark.parametrize(
    ("content", "sequence", "cause"),
    [
        (FORMS["three columns"], None, "no sequence"),
        (FORMS["three columns"], SEQUENCE[:10], "line 2: a residue is outside"),
        (FORMS["casp"], SEQUENCE + "A", "about 12 residues and the sequence has 13"),
        (FORMS["casp"], "A" + SEQUENCE[1:], "residue 1 is M in the file"),
        (FORMS["casp"][:-12], None, "line 9 .*cut off"),
        (MATRIX, SEQUENCE[:10], "about 12 residues"),
        ("".join(MATRIX.splitlines(True)[:7]), SEQUENCE, "cut off"),
        ("1 9 nan\n", SEQUENCE, "not a finite number"),
        (FORMS["npy"][:-20], SEQUENCE, "damaged"),
        (npy(np.array([{}])), SEQUENCE, "damaged"),
    ],
)
def test_bad_predictions(write, content, sequence, cause):
    with pytest.raises(cl.ContactlibError, match=f"input: .*{cause}"):
        cl.read_prediction(write(content), sequence)


def test_npz_reads_back_whole(tmp_path, prediction):
    cl.write_npz(prediction, tmp_path / "contacts.npz")
    read = cl.read_prediction(tmp_path / "contacts.npz")
    for field in fields(prediction):
        np.testing.assert_array_equal(getattr(read, field.name), getattr(prediction, field.name))


@pytest.mark.parametrize("ranks_only", [False, True])
def test_rr_reads_back(tmp_path, prediction, protein, ranks_only):
    if ranks_only:
        prediction = replace(prediction, scores=7 * prediction.scores - 2, probabilities=None)
    cl.write_rr(replace(prediction, name="a\nEND\n1 9 0 8 1"), tmp_path / "contacts.rr")
    read = cl.read_prediction(tmp_path / "contacts.rr")
    assert (read.probabilities is None) == ranks_only
    assert cl.precision_table(read, protein.structure).equals(cl.precision_table(prediction, protein.structure))
    np.testing.assert_array_equal(cl.select_contacts(read), cl.select_contacts(prediction))


def test_psipred(write):
    ss2 = "# PSIPRED VFORMAT\n\n" + "".join(
        f"{k + 1:4d} {a} {'HEC'[k % 3]} 0.1 0.1 0.8\n" for k, a in enumerate(SEQUENCE)
    )
    assert cl.read_prediction(write(FORMS["casp"]), ss2=write(ss2, "a.ss2")).secondary_structure == "HEC" * 4
    with pytest.raises(cl.ContactlibError, match=r"b\.ss2: the file is about 11 residues"):
        cl.read_prediction(write(FORMS["casp"]), ss2=write(ss2[:-22], "b.ss2"))
