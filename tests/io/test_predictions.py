import io
from dataclasses import fields, replace

import numpy as np
import pandas as pd
import pytest

import contactlib as cl
from contactlib.io import predictions

SEQUENCE = "MKVLWEEFGHIK"
PAIRS = [(1, 9, 0.9), (2, 12, 0.5), (3, 10, 0.25)]
EXPECTED = np.zeros((12, 12))
for i, j, p in PAIRS:
    EXPECTED[i - 1, j - 1] = EXPECTED[j - 1, i - 1] = p


def rows(pattern, pairs=PAIRS, first=1):
    return "".join(
        pattern.format(i=i + first - 1, j=j + first - 1, a=SEQUENCE[i - 1], b=SEQUENCE[j - 1], p=p) + "\n"
        for i, j, p in pairs
    )


def npz(**arrays):
    np.savez(file := io.BytesIO(), **arrays)
    return file.getvalue()


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


MATRIX = "".join("".join(f"{value:e}\t" for value in row) + "\n" for row in EXPECTED)
CLASSES = np.zeros((12, 12, 37))
CLASSES[..., 1] = CLASSES[..., 12] = EXPECTED / 2
CLASSES[..., 0] = CLASSES[..., 13] = (1 - EXPECTED) / 2
FORMS = {
    "casp": f"PFRMAT RR\nTARGET T1\nAUTHOR é\nMODEL  1\n{SEQUENCE[:7]}\n{SEQUENCE[7:]}\n{rows('{i} {j} 0 8 {p}')}END\n",
    "three columns": rows("{i}\t{j}\t{p}"),
    "thirteen columns": "PFRMAT RR\nRMODE 2\nMODEL 1\n" + rows("{i} {j} {p}" + " 0.1" * 10) + "END",
    "reversed and unsorted": rows("{j} {i} 0 8 {p} \r\n", PAIRS[::-1]),
    "comments after rows": rows("{i} {j} 0 8 {p}  # a pair"),
    "counted from 0": rows("{i} {j} 0 8 {p}", first=0),
    "with rows about far pairs": rows("{i} {j} 0 8 {p}") + "1 9 8 20 0.1\n1 12 8 20 0.99\n",
    "a spreadsheet": "My contacts;;\nfirst;second;p\n" + rows('"{i}";{j};{p};').replace(".", ","),
    "top_couplings": "#i\tj\tconfidence\n" + rows("{j}\t{i}\t{p}", first=0),
    "top_couplings, rearranged": "Confidence,J,#I,\n" + rows("{p},{j},{i},", first=0),
    "plmc": rows("{i} {a} {j} {b} 0 {p}"),
    "plmc without a focus": rows("{i} - {j} - 0 {p}"),
    "plmc in the focus's numbers": rows("{i} {a} {j} {b} 0 {p}", first=24),
    "freecontact": rows("{i} {a} {j} {b} 0.31 {p}"),
    "gremlin": "i\tj\ti_id\tj_id\tr_sco\ts_sco\tprob\n" + rows("{i}\t{j}\t{i}_{a}\t{j}_{b}\t0.2\t2.1\t{p}"),
    "evcouplings": "i,A_i,j,A_j,fn,cn,probability,dist\n" + rows("{i},{a},{j},{b},0,1.5,{p},", first=101),
    "trrosetta": npz(dist=CLASSES, omega=np.zeros((12, 12, 25))),
    "ccmpred": MATRIX + "#>META> {}\n",
    "npy": npy(EXPECTED),
    "npy, a batch of one": npy(EXPECTED[None]),
    "a data frame": pd.DataFrame(EXPECTED).to_csv(),
    "a data frame without its index": pd.DataFrame(EXPECTED).to_csv(index=False),
    "a data frame of pairs": pd.DataFrame(PAIRS).to_csv(),
    "a data frame of pairs without its index": pd.DataFrame(PAIRS).to_csv(index=False),
    "npy, one triangle": npy(np.triu(EXPECTED)),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_scores(write, form):
    prediction = cl.read_prediction(write(FORMS[form]), SEQUENCE.lower())
    assert prediction.sequence == SEQUENCE
    np.testing.assert_allclose(prediction.scores, EXPECTED)


def test_a_header_or_the_letters_tell_where_counting_starts(write):
    for content in ("#i\tj\tconfidence\n9\t2\t0.5\n", "i,A_i,j,A_j,cn\n4,V,11,H,0.5\n"):
        assert np.transpose(cl.read_prediction(write(content), SEQUENCE).top()).tolist() == [[2, 9]]


def test_a_base_that_nothing_settles_is_reported(write, caplog):
    for content in (FORMS["three columns"], FORMS["counted from 0"], "1 9 0 8 0.5\n", "i,A_i,j,A_j,cn\n4,V,11,H,0.5\n"):
        cl.read_prediction(write(content), SEQUENCE)
    assert cl.read_prediction(write("# counted from 0\n2 9 0.5\n"), SEQUENCE).scores[2, 9] == 0.5
    assert cl.read_prediction(write("# counted from 1\n2 9 0.5\n"), SEQUENCE).scores[1, 8] == 0.5
    assert not caplog.messages
    assert cl.read_prediction(write("2 9 0.5\n"), SEQUENCE).scores[1, 8] == 0.5
    assert len(caplog.messages) == 1 and "input: taking the first residue to be number 1" in caplog.text


@pytest.mark.parametrize("header", ["", "i,j\n"])
def test_bare_pairs_rank_in_the_order_of_the_file(write, header):
    read = cl.read_prediction(write(header + rows("{i},{j}", PAIRS[::-1])), SEQUENCE)
    assert np.transpose(read.top()).tolist() == [[2, 9], [1, 11], [0, 8]] and read.probabilities is None


@pytest.mark.parametrize("unit", [1, 10], ids=["Å", "nm"])
@pytest.mark.parametrize("far", [0, -1, 99, np.nan, np.inf])
@pytest.mark.parametrize("triangle", [None, 0, 6])
def test_a_map_of_distances_is_known_in_a_file_and_as_the_native(write, protein, prediction, unit, far, triangle):
    native = protein.structure
    values = np.where(native.distances() > 20, far, native.distances()) / unit
    values = values if triangle is None else np.triu(values, triangle)
    best = cl.precision_table(-native.distances(), native)
    assert cl.precision_table(cl.read_prediction(write(npy(values)), native.sequence), native).equals(best)
    assert cl.precision(native.distances(), native) == 0  # as scores, higher is likelier, whatever they look like
    assert cl.precision_table(prediction, values).equals(cl.precision_table(prediction, native))


def test_couplings_break_ties_between_rounded_probabilities(write):
    read = cl.read_prediction(write("i,j,cn,probability\n1,9,2.0,1.0\n2,12,3.0,1.0\n"), SEQUENCE)
    assert list(read.top()[0]) == [1, 0] and read.probabilities.max() == 1


@pytest.mark.parametrize("form", ["npy", "matrix", "bounds", "named", "every pair"])
def test_distances_rank_the_nearest_first(write, protein, form):
    distances = protein.structure.distances().astype(float)
    pairs = [(i + 1, j + 1, distances[i, j]) for i, j in zip(*np.triu_indices(len(distances), 6), strict=True)]
    content = {
        "npy": npy(distances),
        "matrix": "\n".join(" ".join(map(str, row)) for row in distances),
        "bounds": "".join(f"{i} {j} {d - 0.1} {d + 0.1} 1.0\n" for i, j, d in pairs if d < 12),
        "named": "# i j distance\n" + "".join(f"{i} {j} {d}\n" for i, j, d in pairs if d < 12),
        "every pair": "".join(f"{i} {j} {d}\n" for i, j, d in pairs),
    }[form]
    read = cl.read_prediction(write(content), protein.alignment.query)
    assert read.probabilities is None
    np.testing.assert_allclose(distances[read.top(50)], sorted(d for _, _, d in pairs)[:50])


def test_doubtful_distances_are_refused_and_large_scores_are_not(write, protein, prediction):
    distances, query = protein.structure.distances(), protein.alignment.query
    near = "".join(f"{i + 1} {j + 1} {distances[i, j]}\n" for i, j in np.argwhere(np.triu(distances < 9, 6)))
    with pytest.raises(cl.ContactlibError, match="may be distances"):
        cl.read_prediction(write(near), query)
    scores = 3 + 10 * prediction.scores
    listed = "".join(f"{i + 1} {j + 1} {scores[i, j]}\n" for i, j in zip(*prediction.top(), strict=True))
    for content in (npy(scores), listed):
        np.testing.assert_array_equal(cl.read_prediction(write(content), query).top(20), prediction.top(20))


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
        (FORMS["casp"][:-4], None, "cut off.*END"),
        (rows("{i} {j} 0 12 {p}"), SEQUENCE, "line 1: the bounds are not 0 and 8"),
        (rows("{i} {j} 8 20 {p}"), SEQUENCE, "line 1: the bounds are not 0 and 8"),
        ("1,9,about 0.9\n2,12,0.5\n", SEQUENCE, "line 2 .*columns of line 1"),
        ("i,j,score\n,9,0.9\n2,12,0.5\n", SEQUENCE, "line 2: the value in column 1"),
        ("0 9 0.5\n2 12 0.4\n", SEQUENCE, "line 1: a residue is outside"),
        (FORMS["evcouplings"], SEQUENCE[::-1], "not those of the sequence"),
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


@pytest.mark.parametrize("ranks_only", [False, True])
def test_our_table_of_pairs_reads_back(tmp_path, prediction, ranks_only):
    numbers = tuple(str(k + 20) for k in range(len(prediction)))
    probabilities = None if ranks_only else prediction.probabilities
    folder = cl.write_results(replace(prediction, numbers=numbers, probabilities=probabilities), tmp_path / "out")
    read = cl.read_prediction(folder / "pairs.csv", prediction.sequence)
    assert (read.probabilities is None) == ranks_only
    np.testing.assert_array_equal(read.top(50), prediction.top(50))


def test_rr_has_casps_header_and_a_limit_on_rows(tmp_path, prediction, monkeypatch):
    monkeypatch.setattr(predictions, "MAX_RR_ROWS", 100)
    cl.write_rr(prediction, path := tmp_path / "contacts.rr")
    assert [line.split()[0] for line in path.read_text().splitlines()[:5]] == [
        "PFRMAT",
        "TARGET",
        "AUTHOR",
        "METHOD",
        "MODEL",
    ]
    np.testing.assert_array_equal(cl.read_prediction(path).top(), prediction.top(100))


def test_psipred(write):
    ss2 = "# PSIPRED VFORMAT\n\n" + "".join(
        f"{k + 1:4d} {a} {'HEC'[k % 3]} 0.1 0.1 0.8\n" for k, a in enumerate(SEQUENCE)
    )
    assert cl.read_prediction(write(FORMS["casp"]), ss2=write(ss2, "a.ss2")).secondary_structure == "HEC" * 4
    with pytest.raises(cl.ContactlibError, match=r"b\.ss2: the file is about 11 residues"):
        cl.read_prediction(write(FORMS["casp"]), ss2=write(ss2[:-22], "b.ss2"))
