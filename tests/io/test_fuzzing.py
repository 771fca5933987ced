"""Whatever is done to a file, a reader gives a well-formed result or a ContactlibError."""

import random

import numpy as np
import pytest

import contactlib as cl
from tests.io.test_alignments import FORMS as ALIGNMENTS
from tests.io.test_predictions import FORMS as PREDICTIONS, SEQUENCE
from tests.io.test_structures import as_mmcif, atom_lines

PIECES = [
    b"\n",
    b">",
    b" ",
    b"-",
    b".",
    b"#",
    b"//\n",
    b"\xff",
    b"\0",
    b"a",
    b"W",
    b"9",
    b"*",
    b"'",
    b";",
    b"END\n",
    b"1e999",
]


def outcomes(samples, read, write, count):
    """What was read from damaged copies of the samples; some, and not all, must be refused."""
    chance, results = random.Random(0), []
    for _ in range(count):
        sample = chance.choice(samples)
        content = bytearray(sample.encode() if isinstance(sample, str) else sample)
        for _ in range(chance.randint(1, 4)):
            start = chance.randrange(len(content) + 1)
            content[start : start + chance.choice([0, 0, 1, 3, 20, 10**6])] = chance.choice([b"", *PIECES])
        try:
            results.append(read(write(bytes(content))))
        except cl.ContactlibError as error:
            assert "\n" not in str(error)
    assert 0 < len(results) < count
    return results


def test_alignments(write):
    for alignment in outcomes(list(ALIGNMENTS.values()), cl.read_alignment, write, 3_000):
        assert alignment.codes.shape[1] == len(alignment.query) and alignment.codes.max() <= 20


@pytest.mark.filterwarnings("ignore")
def test_predictions(write):
    for prediction in outcomes(
        list(PREDICTIONS.values()), lambda path: cl.read_prediction(path, SEQUENCE), write, 1_500
    ):
        np.testing.assert_array_equal(prediction.scores, prediction.scores.T)


def test_structures(write, protein):
    lines, query = atom_lines(protein.structure)[:60], protein.alignment.query
    for structure in outcomes(
        ["\n".join(lines), as_mmcif(lines)], lambda path: cl.read_structure(path, query), write, 500
    ):
        assert structure.coordinates.shape == (len(query), 5, 3)


def test_cns_tables(write, tmp_path, prediction):
    cl.write_restraints(prediction, tmp_path)
    table = (tmp_path / "contact.tbl").read_text()[:600].rpartition("assign")[0]
    for restraints in outcomes(
        [table], lambda path: cl.read_restraints(path.parent), lambda c: write(c, "contact.tbl"), 300
    ):
        assert all(
            residue < len(restraints.sequence) for contact in restraints.contacts for residue, _ in contact.atoms
        )
