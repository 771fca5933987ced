import numpy as np
import pytest

import contactlib as cl
from contactlib.io.locations import PROTEINS, WEIGHTS
from contactlib.prediction import checkpoints

MODELS = [model for model in checkpoints.MODELS if not model.startswith("esm")]  # those have their own tests


def test_the_shipped_models_rank_as_they_should(small_chains):
    means = {model: cl.benchmark(model, small_chains[:12], progress=False)["long L"].mean() for model in MODELS}
    assert means["raptorx"] > 0.4 and means["raptorx"] > means["paper"] > means["shallow"] + 0.05
    assert (
        means["raptorx"]
        > means["pixel"]
        > means["patch"]
        > means["shallow"]
        > max(means["couplings"], means["mi"], means["ga"])
    )


def test_on_a_deep_family_couplings_beat_mutual_information():
    trypsin = cl.example()
    couplings, information = (
        cl.precision(cl.predict(trypsin.alignment, m), trypsin.structure, k=5) for m in ("couplings", "mi")
    )
    assert couplings > information + 0.1


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("sequence", ["M", "mkv lw", "MKVLWEEFGHIKXXPQRSTVWYACDEFGHIKLM"])
def test_any_bare_sequence_gets_a_prediction(model, sequence, tmp_path):
    prediction = cl.predict(sequence, model)
    np.testing.assert_array_equal(prediction.scores, prediction.scores.T)
    assert (prediction.probabilities is None) == (model in ("couplings", "mi", "ga"))
    assert cl.read_prediction(cl.write_results(prediction, tmp_path) / "contacts.rr").sequence == prediction.sequence


def test_secondary_structure_and_accessibility(prediction, protein):
    assert (
        np.mean([a == b for a, b in zip(prediction.secondary_structure, protein.secondary_structure, strict=True)])
        > 0.65
    )
    buried = np.array(list(prediction.accessibility)) == "B"
    crowding = (protein.structure.distances() < 10).sum(1)
    assert crowding[buried].mean() > crowding[~buried].mean() + 3


def test_a_list_is_averaged(protein, prediction, small_chains):
    shallow = protein.alignment.subsample(5)
    mean = cl.predict([protein.alignment, shallow])
    np.testing.assert_allclose(
        mean.probabilities, (prediction.probabilities + cl.predict(shallow).probabilities) / 2, atol=1e-6
    )
    with pytest.raises(cl.ContactlibError, match="different queries"):
        cl.predict([chain.alignment for chain in small_chains[:2]])


@pytest.mark.parametrize("model", MODELS)
def test_a_doubtful_prediction_says_what_would_help(model, caplog):
    prediction = cl.predict(cl.example("7ddoC").alignment.query[:90], model)
    assert prediction.expected_precision < 0.4
    assert "expect about" in caplog.text and "deeper alignment" in caplog.text


def test_a_good_prediction_has_no_warning(prediction, protein):
    assert prediction.advice is None
    assert prediction.expected_precision == pytest.approx(cl.precision(prediction, protein.structure), abs=0.25)


def test_domains_are_predicted_alone_and_merged(protein, prediction):
    residues = np.r_[2:20, 35:55]
    merged, alone = (
        cl.predict(protein.alignment, domains=["3-20,36-55"]),
        cl.predict(protein.alignment.take_columns(residues)),
    )
    assert merged.scores[2, 54] == alone.scores[0, -1] and merged.scores[2, 25] == prediction.scores[2, 25]
    assert merged.scores[19, 35] == prediction.scores[19, 35]  # neighbours in the domain alone, but not in the chain
    searched = []
    cl.predict_domains(
        prediction.sequence, ["3-20,36-55"], lambda part: searched.append(part) or cl.Alignment.from_sequence(part)
    )
    assert searched == [prediction.sequence, alone.sequence]
    with pytest.raises(cl.ContactlibError, match="does not lie within"):
        cl.predict(protein.alignment, domains=["3-900"])


def test_boundaries_are_suggested_from_the_map(protein):
    contacts, n = protein.structure.contacts(), len(protein.structure)
    assert cl.suggest_domains(cl.Prediction("A" * n, contacts)) == [f"1-{n}"]
    inserted, host = np.zeros((2 * n, 2 * n)), np.r_[0:30, 30 + n : 2 * n]
    inserted[np.ix_(host, host)] = inserted[30 : 30 + n, 30 : 30 + n] = contacts
    first, second = cl.suggest_domains(cl.Prediction("A" * 2 * n, inserted, inserted))
    assert "," in first and np.allclose([int(end) for end in second.split("-")], [31, 30 + n], atol=5)


def test_a_query_that_is_no_relative_of_its_rows_is_refused(protein):
    rows = protein.alignment.rows
    with pytest.raises(cl.ContactlibError, match="relatives"):
        cl.predict(cl.Alignment.from_rows([rows[0][::-1], *rows[1:]]))


def test_unknown_model_and_device(protein):
    for options, cause in (({"model": "best"}, "unknown model"), ({"device": "tpu"}, "not available")):
        with pytest.raises(cl.ContactlibError, match=cause):
            cl.predict(protein.alignment, **options)


def test_packaged_data_keeps_to_its_budget():
    for folder, megabytes in ((WEIGHTS, 25), (PROTEINS, 12)):
        assert 0 < sum(path.stat().st_size for path in folder.iterdir()) <= megabytes * 10**6
