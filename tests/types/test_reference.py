from dataclasses import replace

import numpy as np
import pytest

import contactlib as cl


def test_a_bare_map_scores_as_its_structure_does(protein, prediction):
    coordinates = protein.structure.coordinates.copy()
    coordinates[10:17] = np.nan
    native = replace(protein.structure, coordinates=coordinates)
    for bare in (
        native.contacts(),
        native.contacts().astype(int).tolist(),
        np.triu(native.contacts()),
        native.distances(),
    ):
        assert cl.precision_table(prediction, bare).equals(cl.precision_table(prediction, native))
        assert cl.coverage(prediction, bare) == cl.coverage(prediction, native)


def test_another_prediction_stands_for_its_best_pairs(protein, prediction):
    other, length = cl.predict(protein.alignment, "mi", advise=False), len(prediction)
    ours, theirs = (set(zip(*one.top(length, 24), strict=True)) for one in (prediction, other))
    assert cl.precision(prediction, other) == cl.precision(prediction, other.scores) == len(ours & theirs) / length
    assert (cl.precision_table(prediction, prediction) == 1).all(axis=None)


@pytest.mark.parametrize("wrong", ["native.pdb", np.zeros((3, 4)), np.zeros(5), np.eye(9)], ids=range(4))
def test_what_is_no_map_of_the_protein_is_refused(prediction, wrong):
    for arguments in ((prediction, wrong), (wrong, prediction)):
        with pytest.raises(cl.ContactlibError):
            cl.precision(*arguments)
