import errno
import json
import shutil
import subprocess
import sys

import matplotlib.figure
import pytest

import contactlib as cl

RESULTS = {"contacts.rr", "contacts.npz", "contact_map.png", "contact.tbl", "dihedral.tbl", "hbond.tbl"}


def names(folder):
    return {path.name for path in folder.iterdir()}


def test_from_an_alignment_to_models(files, shell, prediction, protein):
    status, out, _ = shell(
        "predict", files / "family.a3m", "--native", files / "native.pdb", "-o", files / "out", "--fold", "--models", 6
    )
    folder, table = files / "out/family", cl.precision_table(prediction, protein.structure)
    assert status == 0 and names(folder) == RESULTS | {f"model_{k}.pdb" for k in range(1, 6)}
    assert f"{table.loc['long', 'L']:.3f}" in out and "TM-score" in out
    for name in ("contacts.rr", "contacts.npz"):
        assert json.loads(shell("evaluate", folder / name, files / "native.pdb", "--json")[1]) == table.to_dict("index")
    assert shell("restraints", folder / "contacts.npz", "-o", files / "cns")[0] == 0
    assert cl.read_restraints(files / "cns") == cl.read_restraints(folder)
    for source in (folder / "contacts.rr", files / "cns"):
        assert shell("fold", source, "-o", files / "models", "--models", 2)[0] == 0
    assert names(files / "models") == {"model_1.pdb", "model_2.pdb"}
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
    assert status == 1 and names(files / "out") == {"family", "family-2"}
    assert err.splitlines() == [
        f"contactlib: {inputs[1]}: the file is empty",
        f"contactlib: {inputs[2]}: No such file or directory",
    ]
    assert shell("predict", inputs[0], inputs[3], "--average", "-o", files / "mean")[0] == 0
    assert names(files / "mean") == {"family"}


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
