import contactlib as cl


def test_the_amide_hydrogen_has_either_name(tmp_path, prediction):
    cl.write_restraints(prediction, tmp_path)
    expected, table = cl.read_restraints(tmp_path), (tmp_path / "hbond.tbl").read_text()
    assert "protein.top" in table and "name H)" in table
    (tmp_path / "hbond.tbl").write_text(table.replace("name H)", "name hn)"))
    assert cl.read_restraints(tmp_path).hydrogen_bonds == expected.hydrogen_bonds
