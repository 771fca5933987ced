import gzip
import io
import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from Bio.PDB import MMCIFIO, PDBParser
from hypothesis import given, strategies as st

import contactlib as cl
from contactlib.datasets.casp12 import domains
from contactlib.io.residue_matching import fill_numbers, match_residues
from contactlib.io.structures import pdb_text

WATER = "HETATM 9000  O   HOH A 900      10.000  10.000  10.000  1.00  0.00           O"
CALCIUM = "HETATM 9001 CA    CA A 901      12.000  10.000  10.000  1.00  0.00          CA"


def atom_lines(structure):
    return [line for line in pdb_text(structure).splitlines() if line.startswith("ATOM")]


def number(line):
    return int(line[22:26])


def shifted(line, by=50):
    return f"{line[:30]}{float(line[30:38]) + by:8.3f}{line[38:]}"


def as_mmcif(lines):
    writer, out = MMCIFIO(), io.StringIO()
    writer.set_structure(PDBParser(QUIET=True).get_structure("x", io.StringIO("\n".join(lines))))
    writer.save(out)
    return out.getvalue()


def alternates(lines):
    for line in lines:
        yield shifted(f"{line[:16]}A{line[17:54]}  0.30{line[60:]}", 3)
        yield f"{line[:16]}B{line[17:54]}  0.70{line[60:]}"


EDITS = {
    "clean": lambda lines: lines,
    "negative numbers": lambda lines: [f"{x[:22]}{number(x) - 20:4d}{x[26:]}" for x in lines],
    "insertion codes": lambda lines: [f"{x[:22]}{number(x) // 3:4d}{' AB'[number(x) % 3]}{x[27:]}" for x in lines],
    "blank chain": lambda lines: [f"{x[:21]} {x[22:]}" for x in lines],
    "models": lambda lines: ["MODEL        1", *lines, "ENDMDL", "MODEL        2", *map(shifted, lines), "ENDMDL"],
    "alternate locations": lambda lines: list(alternates(lines)),
    "water and ions": lambda lines: [*lines, "TER", WATER, CALCIUM],
    "hetero residues": lambda lines: [
        "HETATM" + x[6:].replace("MET", "MSE") if "MET" in x or number(x) == 9 else x for x in lines
    ],
    "another chain first": lambda lines: [*(shifted(f"{x[:17]}TRP B{x[22:]}") for x in lines), "TER", *lines],
}


@pytest.mark.parametrize("mmcif", [False, True])
@pytest.mark.parametrize("edit", EDITS)
def test_ordinary_files_give_the_same_structure(write, protein, edit, mmcif):
    lines = EDITS[edit](atom_lines(protein.structure))
    content = as_mmcif(lines) if mmcif else "\r\n".join(lines)
    read = cl.read_structure(write(gzip.compress(content.encode("utf-8-sig")), "a b.txt.gz"), protein.alignment.query)
    np.testing.assert_allclose(read.coordinates, protein.structure.coordinates, atol=1e-3)


def test_missing_loops_tags_and_domains(write, protein):
    query, gone = protein.alignment.query, [1, 2, 20, 21, 22, 23]
    path = write("\n".join(line for line in atom_lines(protein.structure) if number(line) not in gone))
    assert list(np.flatnonzero(~cl.read_structure(path, query).resolved) + 1) == gone
    longer = cl.read_structure(path, "MHHHHHHSSG" * 9 + query + "WWPW")
    np.testing.assert_allclose(longer.coordinates[120:-4], protein.structure.coordinates[30:], atol=1e-3)
    np.testing.assert_allclose(
        cl.read_structure(path, query[25:]).coordinates, protein.structure.coordinates[25:], atol=1e-3
    )


def test_the_break_says_which_repeated_letter_is_missing():
    for first_after_break, expected in ((6, [0, 1, 2, 3, 4, 5, 9]), (5, [0, 1, 2, 3, 4, 8, 9])):
        missing = np.zeros(12, int)
        missing[first_after_break] = 1
        pairs, _ = match_residues("MKVLWGHYFEDC", "MKVLWGSSGHYFEDC", missing)
        assert list(pairs[:7, 1]) == expected


@given(st.data())
def test_residues_are_found_whatever_is_missing(protein, data):
    query = protein.alignment.query
    start = data.draw(st.integers(5, len(query) - 20))
    kept = np.r_[0:start, start + data.draw(st.integers(1, 12)) : len(query)]
    missing = np.r_[0, np.diff(kept) - 1] * data.draw(st.sampled_from([1, 7]))  # the numbering may be wrong
    pairs, _ = match_residues("".join(query[k] for k in kept), query, missing)
    assert list(pairs[:, 1]) == list(kept)


@pytest.mark.parametrize(("names", "tolerance"), [((" N  ", " CA ", " C  ", " O  "), 0.05), ((" CA ",), 0.6)])
def test_a_missing_cb_is_built(write, protein, names, tolerance):
    read = cl.read_structure(write("\n".join(line for line in atom_lines(protein.structure) if line[12:16] in names)))
    assert np.linalg.norm(read.atom("CB") - protein.structure.atom("CB"), axis=1).mean() < tolerance


def test_an_mmcif_file_needs_few_columns_and_no_sound_header(write, protein):
    names = ("label_atom_id", "label_comp_id", "label_seq_id", "Cartn_x", "Cartn_y", "Cartn_z")
    rows = [f"{x[12:20]} {x[22:26]} {x[30:38]} {x[38:46]} {x[46:54]}" for x in atom_lines(protein.structure)]
    text = "\n".join(["_struct.title it's 2 Å", "loop_", *(f"_atom_site.{name}" for name in names), *rows])
    np.testing.assert_allclose(cl.read_structure(write(text)).coordinates, protein.structure.coordinates, atol=1e-3)


def test_numbers_of_five_digits_are_written_and_read(protein, tmp_path):
    numbers = tuple(str(9_990 + k) for k in range(len(protein.structure)))
    cl.write_structure(replace(protein.structure, numbers=numbers), tmp_path / "out.pdb")
    assert cl.read_structure(tmp_path / "out.pdb").numbers == numbers


def test_bad_structures(write, protein):
    text, query = "\n".join(atom_lines(protein.structure)), protein.alignment.query
    for content, options, cause in [
        (text, {"sequence": query[::-1]}, "does not match the query"),
        (text, {"chain": "Z"}, "no protein chain 'Z', only 'A'"),
        (text[: 81 * 9 + 40], {}, "line 10: the record is cut off"),
        (as_mmcif(text.split("\n"))[:-30], {}, "cut off.*from line 4"),
        (text.replace(text[30:38], "********", 1), {}, "line 1: the coordinates are not numbers"),
        (as_mmcif(text.split("\n")).replace(text[30:38].strip(), "?", 1), {}, "atom 1: the coordinates are not"),
        (WATER, {}, "no protein chain"),
    ]:
        with pytest.raises(cl.ContactlibError, match=f"input: .*{cause}"):
            cl.read_structure(write(content), **options)


def test_casp12_natives_land_on_their_own_numbers(data):
    for name, domain in domains().items():
        path = data(f"casp12/{name}.pdb")
        numbers = {number(line) for line in path.read_text().splitlines() if line.startswith("ATOM")}
        assert set(np.flatnonzero(cl.read_structure(path, domain.target_sequence).resolved) + 1) == numbers


def test_the_authors_numbers_are_read_filled_in_and_written(write, protein, tmp_path):
    query, lines = protein.alignment.query, atom_lines(protein.structure)
    kept = [f"{x[:22]}{number(x) + 100:4d}{x[26:]}" for x in lines if number(x) not in (1, 2, 20, 21, 22)]
    read = cl.read_structure(write("\n".join(kept)), query + "WW")
    assert read.numbers == tuple(str(101 + k) for k in range(len(query) + 2))
    coded = cl.read_structure(write("\n".join(EDITS["insertion codes"](lines))), query)
    assert coded.numbers[:4] == ("0A", "0B", "1", "1A")
    cl.write_structure(replace(coded, confidence=np.linspace(0, 100, len(query))), path := tmp_path / "out.pdb")
    residues = list(PDBParser().get_structure("x", path).get_residues())
    assert tuple(f"{one.id[1]}{one.id[2]}".strip() for one in residues) == coded.numbers
    np.testing.assert_allclose([one["CA"].bfactor for one in residues], np.linspace(0, 100, len(query)), atol=0.01)


@given(st.dictionaries(st.integers(0, 79), st.from_regex(r"-?[1-9][AB]?", fullmatch=True), min_size=1))
def test_filled_numbers_never_collide(known):
    numbers = fill_numbers(known, 80)
    assert len(set(numbers)) == 80 and all(known[numbers.index(label)] == label for label in known.values())


@pytest.mark.skipif(not shutil.which("TMscore"), reason="the TMscore program is not installed")
def test_tmscore_pairs_a_model_that_has_the_natives_numbers(write, protein, tmp_path):
    native = write("\n".join(EDITS["negative numbers"](atom_lines(protein.structure))), "native.pdb")
    numbers = cl.read_structure(native, protein.alignment.query).numbers
    cl.write_structure(replace(protein.structure, numbers=numbers), tmp_path / "model.pdb")
    assert re.search(
        r"TM-score += 1.0", subprocess.check_output(["TMscore", tmp_path / "model.pdb", native], text=True)
    )


def test_the_chain_and_its_copies_are_named(write, protein):
    lines = atom_lines(protein.structure)
    path = write("\n".join([*EDITS["another chain first"](lines), *(shifted(f"{x[:21]}C{x[22:]}") for x in lines)]))
    for options, expected in [
        ({"sequence": protein.alignment.query}, ("A", ("C",))),
        ({"sequence": protein.alignment.query, "chain": "C"}, ("C", ("A",))),
        ({"chain": "C"}, ("C", ("A",))),
        ({}, ("B", ())),
    ]:
        read = cl.read_structure(path, **options)
        assert (read.chain, read.copies) == expected
