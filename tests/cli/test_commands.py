import csv
import errno
import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace

import matplotlib.figure
import pytest

import contactlib as cl
from tests.databases import databases  # noqa: F401

RESULTS = {"contacts.rr", "contacts.npz", "contact_map.png", "contact.tbl", "dihedral.tbl", "hbond.tbl", "pairs.csv"}


def names(folder):
    return {path.name for path in folder.iterdir()}


def test_from_an_alignment_to_models(files, shell, prediction, protein):
    status, out, _ = shell(
        "predict", files / "family.a3m", "--native", files / "native.pdb", "-o", files / "out", "--fold", "--models", 6
    )
    folder, table = files / "out/family", cl.precision_table(prediction, protein.structure)
    assert status == 0 and names(folder) == RESULTS | {"view.pml", *(f"model_{k}.pdb" for k in range(1, 6))}
    assert f"{table.loc['long', 'L']:.3f}" in out and "TM-score" in out
    for name in ("contacts.rr", "contacts.npz"):
        assert json.loads(shell("evaluate", folder / name, files / "native.pdb", "--json")[1]) == table.to_dict("index")
    assert shell("restraints", folder / "contacts.npz", "-o", files / "cns")[0] == 0
    assert cl.read_restraints(files / "cns") == cl.read_restraints(folder)
    for source in (folder / "contacts.rr", files / "cns"):
        assert shell("fold", source, "-o", files / "models", "--models", 2)[0] == 0
    assert names(files / "models") == {"model_1.pdb", "model_2.pdb", "view.pml"}
    assert shell("domains", folder / "contacts.npz")[1] == f"1-{len(prediction)}\n"


def test_meff_and_example(tmp_path, shell):
    assert shell("example", "6zu5SO0", "-o", tmp_path)[0] == 0
    assert float(shell("meff", tmp_path / "6zu5SO0.a3m")[1]) == pytest.approx(
        cl.meff(cl.example("6zu5SO0").alignment), abs=0.06
    )


def test_a_batch_survives_a_bad_file_and_a_repeated_name(files, shell, write):
    shutil.copy(files / "family.a3m", files / "family.fasta")
    inputs = [files / "family.a3m", write(b"", "empty.a3m"), files / "absent.a3m", files / "family.fasta"]
    status, _, err = shell("predict", *inputs, "-o", files / "out")
    assert status == 1 and names(files / "out") == {"family", "family-2", "summary.csv"}
    assert err.splitlines() == [
        f"contactlib: {inputs[1]}: the file is empty",
        f"contactlib: {inputs[2]}: No such file or directory",
    ]
    assert shell("predict", inputs[0], inputs[3], "--average", "-o", files / "mean")[0] == 0
    assert names(files / "mean") == {"family", "summary.csv"}


@pytest.mark.parametrize(
    ("error", "status"), [(OSError(errno.ENOSPC, "No space left on device"), 1), (KeyboardInterrupt(), 130)]
)
def test_a_failed_run_leaves_the_old_results_whole(files, shell, monkeypatch, error, status):
    shell("predict", files / "family.a3m", "-o", files / "out")
    before = {path: path.read_bytes() for path in (files / "out/family").iterdir()}

    def fail(*_, **__):
        raise error

    monkeypatch.setattr(matplotlib.figure.Figure, "savefig", fail)
    for output in ("out", "new"):
        assert shell("predict", files / "family.a3m", "-o", files / output, "--model", "shallow")[0] == status
    assert {path: path.read_bytes() for path in (files / "out/family").iterdir()} == before
    assert names(files) == {"family.a3m", "native.pdb", "out"}


def test_a_wrong_native_stops_before_any_output(files, shell):
    cl.write_structure(cl.example().structure, files / "other.pdb")
    status, _, err = shell("predict", files / "family.a3m", "--native", files / "other.pdb", "-o", files / "out")
    assert status == 1 and "other.pdb: the structure does not match" in err and not (files / "out").exists()


def test_benchmark(tmp_path, shell):
    status, out, _ = shell("benchmark", "--corpus", "packaged", "--model", "mi", "-o", tmp_path / "scores.csv")
    assert status == 0 and "long L/5" in out
    assert len((tmp_path / "scores.csv").read_text().splitlines()) == 1 + len(cl.packaged_proteins("validation"))


def test_help_and_import_load_nothing_heavy():
    code = "import sys, contactlib.cli.main as c; c.build_parser(); print({'torch', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def summary(folder, name="summary.csv"):
    with (folder / name).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def predicted(folder):
    return cl.read_prediction(folder / "contacts.npz").sequence


@pytest.fixture
def namesakes(tmp_path, small_chains):
    """Three files called query.a3m. The first and the last are of one protein."""
    chains = [small_chains[0], small_chains[1], small_chains[0]]
    for folder, chain in zip("abc", chains, strict=True):
        cl.write_alignment(chain.alignment, tmp_path / folder / "query.a3m")
    return {tmp_path / folder / "query.a3m": chain.alignment.query for folder, chain in zip("abc", chains, strict=True)}


def test_each_namesake_keeps_its_folder_and_its_row(namesakes, tmp_path, shell, caplog):
    (a, b, c), out = namesakes, tmp_path / "out"
    assert "written to " + str(out / "query\n") in shell("predict", b, "-o", out, "--model", "mi")[1]
    for batch in ([a, c], [c, b, a], [b]):
        assert shell("predict", *batch, "-o", out, "--model", "mi")[0] == 0
        rows = {row["input"]: row["name"] for row in summary(out)}
        assert rows[str(b)] == "query" and len(summary(out)) == len(set(rows.values())) == 3
        assert all(predicted(out / rows[str(path)]) == query for path, query in namesakes.items())
    assert len(names(out)) == 4 and "goes to query-2" in caplog.text


def test_names_are_given_without_a_gap_whatever_their_case(namesakes, tmp_path, shell):
    (a, b, c), out = namesakes, tmp_path / "out"
    shell("predict", b, "-o", out, "--model", "mi")
    shell("predict", a, b, "-o", out, "--model", "mi")
    assert names(out) == {"query", "query-2", "summary.csv"}
    shell("predict", a, c.rename(c.with_name("Query.a3m")), "-o", tmp_path / "cased", "--model", "mi")
    assert names(tmp_path / "cased") == {"query", "Query-2", "summary.csv"}


def test_the_processes_of_a_batch_share_its_folders_and_summary(namesakes, tmp_path):
    command = [sys.executable, "-m", "contactlib", "predict", *namesakes, "absent.a3m", "--model", "mi", "-o", tmp_path]
    ranks = [subprocess.Popen(command, env=os.environ | {"RANK": rank, "WORLD_SIZE": "2"}) for rank in "01"]
    assert [process.wait() for process in ranks] == [1, 0]
    assert [predicted(tmp_path / name) for name in ("query", "query-2", "query-3")] == list(namesakes.values())
    assert sorted(row["name"] for row in summary(tmp_path)) == ["absent", "query", "query-2", "query-3"]


def test_the_summary_has_every_input_until_it_is_run_again(files, shell, protein, prediction):
    odd = [shutil.copy(files / "family.a3m", files / name) for name in ("=1+1.a3m", os.fsdecode(b"caf\xe9.a3m"))]
    command = ["predict", files / "late.a3m", *odd, "--native", files / "native.pdb", "-o", files / "out"]
    assert shell(*command)[0] == 1
    late, formula, latin = summary(files / "out")
    assert "No such file" in late["error"] and (formula["name"], latin["error"]) == ("'=1+1", "")
    expected = [cl.meff(protein.alignment), prediction.expected_precision, cl.precision(prediction, protein.structure)]
    assert [float(latin[name]) for name in ("meff", "expected_precision", "precision")] == pytest.approx(
        expected, abs=1e-3
    )
    shutil.copy(files / "family.a3m", files / "late.a3m")
    assert shell(*command)[0] == 0 and [row["error"] for row in summary(files / "out")] == [""] * 3


def test_a_users_summary_and_an_input_named_like_its_folder_are_kept(files, shell):
    (files / "summary.csv").write_text("name,mine\n")
    (files / "family.a3m").rename(files / "family")
    before = contents(files)
    assert shell("predict", files / "family", "-o", files, "--model", "mi")[0] == 0
    assert before.items() < contents(files).items() and summary(files, "summary-2.csv")[0]["name"] == "family-2"


def test_fold_takes_the_whole_prediction_and_its_numbers_from_a_result_folder(files, shell):
    shell("predict", files / "family.a3m", "-o", files, "--first-residue", 101)
    folder = files / "family"
    before = contents(folder)
    shell("fold", folder / "contacts.npz", "-o", files / "direct", "--models", 2)
    shell("fold", folder, "-o", folder, "--models", 4)
    assert shell("fold", folder, "-o", folder, "--models", 2)[0] == 0
    assert names(folder) == RESULTS | names(files / "direct") and before.items() < contents(folder).items()
    assert (folder / "model_1.pdb").read_text() == (files / "direct/model_1.pdb").read_text()
    assert cl.read_structure(folder / "model_1.pdb").numbers[0] == "101"


@pytest.mark.parametrize("command", ["predict", "fold"])
def test_a_model_that_is_the_native_is_not_replaced(files, shell, command):
    shell("predict", files / "family.a3m", "-o", files, "--models", 1)
    folder = files / "family"
    before, (source, output) = (
        contents(folder),
        (folder, folder) if command == "fold" else (files / "family.a3m", files),
    )
    status, out, _ = shell(
        command, source, "-o", output, "--models", 1, "--seed", 1, "--native", folder / "model_1.pdb"
    )
    assert status == 0 and f"{folder}-2" in out and contents(folder) == before


@pytest.mark.parametrize("command", [["restraints"], ["fold", "--models", 1]], ids=lambda words: words[0])
def test_tables_and_models_do_not_join_another_protein_or_prediction(tmp_path, shell, prediction, command):
    cl.write_rr(prediction, tmp_path / "same.rr")
    cl.write_rr(replace(prediction, sequence=prediction.sequence[::-1]), tmp_path / "other.rr")
    before = contents(cl.write_results(prediction, tmp_path / "out"))
    for source, folder in (("same.rr", "out-2"), ("other.rr", "out-3"), ("same.rr", "out-2")):
        assert f"written to {tmp_path / folder}\n" in shell(*command, tmp_path / source, "-o", tmp_path / "out")[1]
    assert contents(tmp_path / "out") == before


def test_search_keeps_the_alignment_of_another_query(tmp_path, shell, write, small_chains):
    queries = [chain.alignment.query for chain in small_chains[:2]]
    database = write("".join(f">{k}\n{query}\n" for k, query in enumerate(queries)), "db.fasta")
    for query in queries * 2:
        assert shell("search", query, "--database", database, "--evalue", 1, "-o", tmp_path / "out")[0] == 0
    found = {path.name: cl.read_alignment(path).query for path in (tmp_path / "out").iterdir()}
    assert found == {"query_db_E1.a3m": queries[0], "query-2_db_E1.a3m": queries[1]}


def test_search_keeps_the_alignment_from_another_database_of_the_same_name(tmp_path, shell, write, protein):
    query, out = protein.alignment.query, tmp_path / "out"
    for copies in (1, 2, 1):
        database = write("".join(f">{k}\n{query[k + 1 :]}\n" for k in range(copies)), "db.fasta")
        assert shell("search", query, "--database", database, "--evalue", 1, "-o", out)[0] == 0
    assert {path.name: len(cl.read_alignment(path)) for path in out.iterdir()} == {
        "query_db_E1.a3m": 2,
        "query-2_db_E1.a3m": 3,
    }


def test_folding_into_a_result_folder_keeps_its_numbers_and_its_summary_true(files, shell, protein):
    folder, scored = files / "family", ["--models", 1, "--native", files / "native.pdb"]
    shell("predict", files / "family.a3m", "-o", files, "--first-residue", 101, *scored)
    shell("fold", folder / "contacts.rr", "-o", folder, "--protocol", "top-l", *scored)
    model, before = cl.read_structure(folder / "model_1.pdb"), contents(folder)
    assert model.numbers[0] == "101"
    assert float(summary(files)[0]["tm"]) == pytest.approx(cl.tm_score(model, protein.structure), abs=2e-3)
    shell("fold", folder, "-o", folder, "--models", 1, "--first-residue", 201)
    assert contents(folder) == before and cl.read_structure(files / "family-2/model_1.pdb").numbers[0] == "201"
    out, (row,) = shell("fold", folder, "-o", folder, "--models", 1)[1], summary(files)
    assert row["tm"] == "" and float(row["expected_tm"]) == pytest.approx(float(out.split()[-1]), abs=0.006)


def test_a_result_folder_stands_for_its_prediction(files, shell, prediction):
    folder = cl.write_results(prediction, files / "out")
    for command, *rest in (["evaluate", files / "native.pdb"], ["domains"], ["restraints", "-o", folder]):
        assert shell(command, folder, *rest) == (0, *shell(command, folder / "contacts.npz", *rest)[1:])


def test_example_keeps_a_file_of_the_users(tmp_path, shell, write):
    mine = write("mine", "6zu5SO0.pdb")
    assert [shell("example", "6zu5SO0", "-o", tmp_path)[0] for _ in range(2)] == [0, 0]
    assert names(tmp_path) == {mine.name, "6zu5SO0-2.a3m", "6zu5SO0-2.pdb"} and mine.read_text() == "mine"


def test_scoring_names_the_chain_its_share_of_the_query_and_its_copies(files, shell, write, prediction):
    atoms = [line for line in (files / "native.pdb").read_text().splitlines(True) if line.startswith("ATOM")]
    residues = list(dict.fromkeys(line[22:27] for line in atoms))[:45]
    dimer = "".join(f"{line[:21]}{chain}{line[22:]}" for chain in "CD" for line in atoms if line[22:27] in residues)
    native = write(dimer, "dimer.pdb")
    cl.write_npz(prediction, npz := files / "contacts.npz")
    _, out, err = shell("evaluate", npz, native, "--json")
    assert list(json.loads(out)) == ["long", "medium", "short"]
    for said in (
        err,
        shell("evaluate", npz, native)[1],
        shell("fold", npz, "--native", native, "--models", 1, "-o", files / "models")[1],
        shell("predict", files / "family.a3m", "--native", native, "-o", files / "out")[1],
    ):
        assert f"chain C, 45 of {len(prediction)} residues matched" in said and "match too (D)" in said


@pytest.mark.usefixtures("databases")
def test_get_writes_what_there_is_and_goes_on_after_a_bad_id(tmp_path, shell, protein):
    status, _, err = shell("get", "9zzz", "1ubq", "P69905", "1ubq", "-o", tmp_path)
    assert status == 1 and len(err.splitlines()) == 1 and "no such entry" in err
    assert names(tmp_path) == {"1ubq.fasta", "1ubq.pdb", "P69905.fasta"}
    native = cl.read_structure(tmp_path / "1ubq.pdb", cl.read_alignment(tmp_path / "1ubq.fasta").query)
    assert native.sequence.endswith(protein.alignment.query) and cl.rmsd(native, protein.structure) < 0.01
