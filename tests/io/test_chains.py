"""Files in which it is not plain which residues are one molecule, or where they belong."""

from dataclasses import replace

import numpy as np
import pytest

import contactlib as cl
from contactlib.io.structures import pdb_text
from tests.io.test_structures import as_mmcif, atom_lines, number, shifted

LOOP = range(60, 64)


@pytest.fixture(scope="module")
def native():
    return cl.example("6zu5SQ0").structure


def part(structure, first=1, last=999, without=(), offset=0, chain="A"):
    kept = (x for x in atom_lines(structure) if first <= number(x) <= last and number(x) not in without)
    return [f"{x[:21]}{chain}{number(x) + offset:4d}{x[26:]}" for x in kept]


def assert_holds(read, native, numbers):
    """Just these residues are resolved, in the native's shape."""
    places = np.array(list(numbers)) - 1
    assert list(np.flatnonzero(read.resolved)) == list(places)
    ours, theirs = read.coordinates[places], native.coordinates[places]
    np.testing.assert_allclose(ours - ours[0, 0], theirs - theirs[0, 0], atol=0.01)


def all_but(*gone):
    return [k for k in range(1, 128) if not any(k in numbers for numbers in gone)]


@pytest.mark.parametrize("chain", ["A", " "])
@pytest.mark.parametrize("between", [["TER"], []])
@pytest.mark.parametrize("offset", [0, 111, 1000])
@pytest.mark.parametrize("longer_first", [False, True])
def test_copies_under_one_id_are_not_stitched(write, native, chain, between, offset, longer_first):
    spans = [(1, 122), (15, 127)] if longer_first else [(15, 127), (1, 122)]
    first, second = (part(native, *span, LOOP, by, chain) for span, by in zip(spans, (0, offset), strict=True))
    path = write("\n".join([*first, *between, *map(shifted, second)]))
    read = cl.read_structure(path, native.sequence)
    assert_holds(read, native, all_but(LOOP, range(123, 128)))
    assert read.copies == (chain.strip(),)
    if between or not offset:
        assert len(cl.read_structure(path)) == spans[0][1] - spans[0][0] - 3


def test_copies_under_one_id_in_mmcif(write, native):
    text = as_mmcif([*part(native, 1, 122), *map(shifted, part(native, 15, chain="B"))]).replace(" B ", " A ")
    assert_holds(cl.read_structure(write(text), native.sequence), native, range(1, 123))


def test_a_tandem_repeat_is_one_molecule(write, native):
    path = write("\n".join([*part(native), *(shifted(x, 30) for x in part(native, offset=137))]))
    read = cl.read_structure(path, native.sequence + "GGGGSGGGGS" + native.sequence)
    assert (read.resolved.sum(), read.copies, len(cl.read_structure(path))) == (254, (), 254)


def test_a_partner_under_the_same_id_lends_no_residue(write, native, small_chains):
    for other in small_chains[:12]:
        path = write("\n".join([*part(native, 1, 100), "TER", *part(other.structure)]))
        assert_holds(cl.read_structure(path, native.sequence), native, range(1, 101))


@pytest.mark.parametrize("offset", [0, -4])
@pytest.mark.parametrize("segment", ["    ", "PROB"])
def test_ter_at_a_missing_loop_does_not_end_the_chain(write, native, offset, segment):
    rest = [f"{x[:72]}{segment}" for x in part(native, 64, offset=offset, chain=" ")]
    path = write("\n".join([*part(native, 1, 59, chain=" "), "TER", *rest]))
    assert_holds(cl.read_structure(path, native.sequence), native, all_but(LOOP))
    assert len(cl.read_structure(path)) == 123


@pytest.mark.parametrize(
    ("last", "after", "offset", "placed"),
    [
        (83, (), 0, True),
        (83, (), 500, True),  # its bond to residue 84 places it
        (83, range(84, 90), 0, True),
        (83, range(84, 90), 500, False),
        (100, range(101, 128), 0, True),
        (100, range(101, 128), 500, False),
        (100, range(101, 128), -4, False),
    ],
)
def test_unknown_residues_are_placed_or_left_out(write, native, last, after, offset, placed):
    unknown = [f"{x[:17]}UNK{x[20:]}" for x in part(native, 64, last, offset=offset)]
    path = write("\n".join([*part(native, 1, 59), *unknown, *part(native, last + 1, without=after)]))
    gone = () if placed else range(64, last + 1)
    assert_holds(cl.read_structure(path, native.sequence), native, all_but(LOOP, after, gone))


def test_a_query_of_resolved_residues_may_end_just_after_a_loop(write, native):
    path = write("\n".join(part(native, without=LOOP)))
    assert cl.read_structure(path, native.sequence[:59] + native.sequence[63:65]).numbers[-3:] == ("59", "64", "65")


def wrapped(native, by, without=()):
    """The chain across the faces of an 80 Å box, whose corner is in its middle."""
    xyz = native.coordinates - native.atom("CA").mean(0)
    moved = {"atom": xyz % 80, "residue": xyz - xyz[:, 1:2] // 80 * 80, "half": xyz.copy()}
    moved["half"][63:, :, 0] -= 80
    return part(replace(native, coordinates=moved[by]), without=without)


@pytest.mark.parametrize("without", [(), LOOP])
@pytest.mark.parametrize("by", ["atom", "residue", "half"])
def test_a_chain_across_a_periodic_box_is_put_together(write, native, by, without):
    lines = wrapped(native, by, without)
    cell = "".join(
        f"_cell.length_{a} 80\n_cell.angle_{b} 90\n" for a, b in zip("abc", ("alpha", "beta", "gamma"), strict=True)
    )
    box = "CRYST1   80.000   80.000   80.000  90.00  90.00  90.00 P 1           1"
    for text in ("\n".join([box, *lines]), as_mmcif(lines) + cell):
        assert_holds(cl.read_structure(write(text), native.sequence), native, all_but(without))
    with pytest.raises(cl.ContactlibError, match=r"input: chain 'A' is broken: residues \d+ and \d+ are \d+ Å apart"):
        cl.read_structure(write("\n".join(lines)), native.sequence)


def test_a_long_missing_loop_in_a_small_cell_is_left_alone(write, native):
    keep = np.r_[0:28, 96:127]
    text = pdb_text(cl.Structure("".join(native.sequence[k] for k in keep), native.coordinates[keep]))
    read = cl.read_structure(write(text.replace("    1.000" * 3, "   24.000" * 3)))
    np.testing.assert_allclose(read.coordinates, native.coordinates[keep], atol=1e-3)


@pytest.mark.parametrize("without", [(), LOOP])
def test_a_chain_under_two_ids_has_no_copy(write, native, without):
    path = write("\n".join([*part(native, 1, 63, without), *part(native, 64, chain="B")]))
    read = cl.read_structure(path, native.sequence)
    assert read.copies == ()
    assert_holds(read, native, range(64 if without else 1, 128))
    assert_holds(cl.read_structure(path, native.sequence, "B"), native, range(64, 128))
