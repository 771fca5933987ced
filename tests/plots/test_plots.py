from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure

import contactlib as cl


@pytest.fixture
def ax():
    return Figure().add_subplot()


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def marked(ax):
    return [points.get_offsets().tolist() for points in ax.collections]


def test_a_bare_map_is_drawn_as_its_structure_is(prediction, protein):
    native = protein.structure
    drawn = [
        marked(cl.plot_contacts(prediction, truth, ax=Figure().add_subplot()))
        for truth in (native, native.contacts(), native.distances())
    ]
    assert drawn[0] == drawn[1] == drawn[2]


def test_one_prediction_is_drawn_over_another(prediction, ax):
    cl.plot_contacts(prediction, prediction, ax=ax)
    assert legend(ax) == ["other's top L", "shared", "not shared"]
    assert [len(points) for points in marked(ax)[1:]] == [len(prediction), 0] * 2


def test_a_map_of_another_size_is_refused(prediction, ax):
    for arguments in ({"native": np.eye(9)}, {"other": np.eye(9)}):
        with pytest.raises(cl.ContactlibError, match=r"\b9\b"):
            cl.plot_contacts(prediction, **arguments, ax=ax)


@pytest.mark.parametrize("owner", ["prediction", "native"])
def test_ticks_show_the_users_numbers(prediction, protein, ax, owner):
    numbers = tuple(str(k + 203) for k in range(len(prediction)))
    given = {"prediction": prediction, "native": protein.structure}
    cl.plot_contacts(**given | {owner: replace(given[owner], numbers=numbers)}, ax=ax)
    ticks = [(tick.get_position()[0], int(tick.get_text())) for tick in ax.get_xticklabels()]
    assert len(ticks) > 2 and all(label == place + 202 and label % 10 == 0 for place, label in ticks)


def test_a_model_is_coloured_by_confidence(protein, ax):
    confidence = np.resize([49.9, 50, 70, 90], len(protein.structure))
    model = replace(protein.structure, confidence=confidence, expected_tm=0.61)
    cl.plot_structure(model, protein.structure, ax)
    bands = [f"confidence {band}" for band in ("over 90", "70-90", "50-70", "under 50")]
    assert legend(ax) == [*bands, "native"] and "expected TM-score 0.61" in ax.get_title()
    page = cl.view_structure(replace(model, name="</script>", numbers=("7",) * len(model))).write_html()
    for first, colour in enumerate(["#ff7d45", "#ffdb13", "#65cbf3", "#0053d6"], 1):
        assert f'{list(range(first, len(model) + 1, 4))}}},{{"cartoon": {{"color": "{colour}"' in page
    assert all(band in page for band in bands) and "TITLE     </script>" not in page


def test_a_model_without_confidence_has_one_colour(protein, ax):
    assert legend(cl.plot_structure(protein.structure, protein.structure, ax)) == ["model", "native"]
