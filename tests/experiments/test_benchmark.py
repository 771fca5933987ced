import re
import shutil
from dataclasses import replace

import gemmi
import numpy as np
import pandas as pd
import pytest
import torch

import contactlib as cl
from contactlib.io.structures import pdb_text


@pytest.fixture
def natives(tmp_path, small_chains):
    for chain in small_chains[:3]:
        cl.write_structure(chain.structure, tmp_path / f"natives/{chain.id}.pdb")
        cl.write_alignment(chain.alignment, tmp_path / f"natives/{chain.id}.a3m")
    return tmp_path / "natives"


def perfect(chain):
    return cl.Prediction(chain.alignment.query, chain.structure.contacts().astype(float))


@pytest.mark.parametrize("form", [np.asarray, torch.tensor, lambda scores: cl.Prediction("X" * len(scores), scores)])
def test_any_function_is_scored_as_our_models_are(small_chains, form):
    mine = cl.benchmark(lambda alignment: form(cl.mutual_information(alignment)), small_chains[:2], progress=False)
    ours = cl.benchmark("mi", small_chains[:2], progress=False)
    pd.testing.assert_frame_equal(mine.drop(columns="model"), ours.drop(columns="model"))


def test_a_callable_object_with_a_network_inside_is_called(small_chains):
    class Mine:
        network = torch.nn.Identity()

        def __call__(self, alignment):
            return self.network(torch.tensor(small_chains[0].structure.contacts()))

    scores = cl.benchmark(Mine(), small_chains[:1], progress=False)
    assert scores.model[0] == "Mine"
    assert scores["long L"][0] == cl.precision(perfect(small_chains[0]), small_chains[0].structure) > 0


def test_a_function_that_gives_the_wrong_shape_is_told_for_which_protein(small_chains):
    with pytest.raises(cl.ContactlibError, match=f"{small_chains[0].id}: scores of shape"):
        cl.benchmark(lambda alignment: np.zeros((3, 3)), small_chains, progress=False)


def test_chains_that_a_packaged_model_was_trained_on_are_marked_and_left_out(small_chains, caplog):
    chains = [*cl.packaged_proteins("train")[:8], small_chains[0]]
    scores = cl.benchmark("shallow", chains, progress=False)
    assert 0 < scores.trained_on.sum() < 9 and not scores.trained_on.iloc[-1] and "was trained on" in caplog.text
    assert cl.summarise(scores).loc["long L", "mean"] == pytest.approx(scores["long L"][~scores.trained_on].mean())


def test_a_checkpoint_remembers_its_chains_under_any_name_and_those_it_started_from(tmp_path, small_chains, shell):
    options = {"recipe": "quick", "max_length": 30, "epochs": 1, "progress": False}
    cl.train(small_chains[:1], (), tmp_path / "first", **options)
    cl.train(small_chains[1:2], (), tmp_path / "next", start_from=tmp_path / "first", **options)
    renamed = [replace(p, alignment=replace(p.alignment, name=f"mine{k}")) for k, p in enumerate(small_chains[:3])]
    assert list(cl.benchmark(tmp_path / "next", renamed, progress=False).trained_on) == [True, True, False]
    cl.write_structure(small_chains[0].structure, tmp_path / "natives/mine.pdb")
    assert "1 TRAINING chains" in shell("benchmark", "--model", tmp_path / "next", "--natives", tmp_path / "natives")[1]


def test_folders_of_any_format_are_scored_beside_ours(tmp_path, natives, small_chains, shell):
    first, second, third = chains = small_chains[:3]
    tagged = cl.Prediction("MHHHHHH" + first.alignment.query, np.pad(perfect(first).scores, (7, 0)))
    cl.write_rr(tagged, tmp_path / f"good/{first.id}.rr")
    np.save(tmp_path / f"good/{second.id.upper()}_scores.npy", perfect(second).scores)
    cl.write_results(perfect(third), tmp_path / "good" / third.id)
    shutil.copy(natives / f"{first.id}.a3m", tmp_path / "good")  # no prediction, though it has the name
    cl.write_rr(perfect(first), tmp_path / f"poor/{first.id}.rr")
    cl.write_rr(perfect(first), tmp_path / f"poor/{second.id}.rr")
    folders, output = (tmp_path / "good", tmp_path / "poor"), tmp_path / "scores.csv"
    status, out, error = shell(
        "benchmark", "--predictions", *folders, "--natives", natives, "--model", "mi", "-o", output
    )
    scores, best = pd.read_csv(output), [cl.precision(perfect(chain), chain.structure) for chain in chains]
    assert status == 0 and list(scores.query("model == 'good'")["long L"]) == pytest.approx(best, abs=1e-4)
    table = cl.compare(scores)
    assert table.missing.to_dict() == {"mi": 0, "good": 0, "poor": 2}
    assert table.loc["poor", "long L"] == pytest.approx(best[0] / 3, abs=1e-4) and table.loc["good", "low"] > 0
    assert "On the 1 that all predicted" in out and f"poor, {second.id}: " in error
    assert output.with_suffix(".png").exists()


def test_two_files_for_one_protein_are_not_chosen_between(tmp_path, natives, small_chains):
    for name in ("a", "b"):
        cl.write_rr(perfect(small_chains[0]), tmp_path / f"tool/{small_chains[0].id}_{name}.rr")
    assert "keep one" in cl.benchmark_predictions(tmp_path / "tool", natives, "mi", progress=False).error[3]


def test_casp12_needs_the_natives_alone(tmp_path, data, monkeypatch):
    shutil.copytree(data("casp12"), tmp_path / "data/casp12")
    for tool, name in (("ccmpred", "T0866.ccmpred"), ("dncon2", "T0866.dncon2.rr")):
        (tmp_path / tool).mkdir()
        shutil.copy(data(f"reference/{name}"), tmp_path / tool)
    monkeypatch.setenv("CONTACTLIB_DATA", str(tmp_path / "data"))
    scores = cl.benchmark_predictions([tmp_path / "ccmpred", tmp_path / "dncon2"]).set_index(["model", "id"])
    assert scores.loc[("ccmpred", "T0866-D1"), "long L/2"] == 44 / 52
    assert scores.loc[("dncon2", "T0866-D1"), "long L/5"] == 18 / 20
    assert scores.loc["ccmpred", "error"].count() == 21 and scores.loc["raptorx (recorded)", "meff"].max() > 100
    assert len(cl.benchmark(lambda alignment: np.eye(alignment.length), "casp12", progress=False)) == 22


@pytest.mark.parametrize("header", ["pdb", "cif", None])
def test_a_list_with_no_sequence_counts_along_the_deposited_one_or_is_not_placed(tmp_path, write, header):
    whole = cl.example("1ctfA").structure
    coordinates = whole.coordinates.copy()
    coordinates[[0, 1, 2, 30, 31, 32]] = np.nan
    text = pdb_text(native := replace(whole, coordinates=coordinates))
    if header == "cif":
        entry = gemmi.read_pdb_string(text)
        entry.setup_entities()
        text = entry.make_mmcif_document().as_string()
    for folder in ("natives", "tool"):
        (tmp_path / folder).mkdir()
    write(text if header else re.sub("SEQRES.*\n", "", text), f"natives/x.{header or 'pdb'}")
    write(
        "".join(f"{i + 1} {j + 1} 0 8 0.9\n" for i, j in np.argwhere(np.triu(whole.contacts()[:60, :60], 6))),
        "tool/x.rr",
    )
    row = cl.benchmark_predictions(tmp_path / "tool", tmp_path / "natives", "mi", progress=False).iloc[1]
    if header:
        assert row["long L/5"] == 1 and row.length == native.resolved.sum()
    else:
        assert "put the sequence" in row.error


def test_the_output_replaces_neither_an_input_nor_a_users_picture(tmp_path, natives, small_chains, shell, write):
    cl.write_rr(perfect(small_chains[0]), file := tmp_path / f"tool/{small_chains[0].id}.rr")
    words = "benchmark", "--predictions", file.parent, "--natives", natives, "--model", "mi", "-o"
    before, picture = file.read_bytes(), write("mine", "scores.png")
    assert shell(*words, file)[0] == 1 and file.read_bytes() == before
    for _ in range(2):
        assert "66 of 66 residues matched" in shell(*words, tmp_path / "scores.csv")[1]
    assert picture.read_text() == "mine" and {p.name for p in tmp_path.glob("*.png")} == {"scores.png", "scores-2.png"}


def test_a_network_trained_further_from_ours_remembers_our_chains_too(small_chains):
    run = cl.train(small_chains[:1], recipe="shallow", start_from="shallow", max_steps=0, progress=False)
    ours, mine = (cl.benchmark(one, cl.packaged_proteins("train")[:8], progress=False) for one in ("shallow", run))
    assert ours.trained_on.any() and mine.trained_on.equals(ours.trained_on)
