"""A tag, a linker or a fusion partner must not spoil the domain that it is joined to."""

import numpy as np
import pytest

import contactlib as cl
from contactlib.features.coverage import family_columns

PARTNER = cl.example().alignment.take_columns(range(120))


def fused(alignment, at, strays=0):
    """The alignment with `PARTNER` put in at a column, and which columns are the domain's."""
    rows, extra = alignment.rows, PARTNER.rows[: 1 + strays] + ["-" * PARTNER.length] * len(alignment)
    joined = cl.Alignment.from_rows([row[:at] + more + row[at:] for row, more in zip(rows, extra, strict=False)])
    return joined, np.r_[:at, at + PARTNER.length : joined.length]


@pytest.mark.parametrize("strays", [0, 2, 5])
@pytest.mark.parametrize("place", [0, 0.5, 1])
def test_a_fusion_partner_changes_neither_meff_nor_the_domains_contacts(protein, prediction, place, strays):
    joined, domain = fused(protein.alignment, round(place * protein.alignment.length), strays)
    assert cl.meff(joined) == cl.meff(protein.alignment)
    if strays <= 2:
        np.testing.assert_allclose(cl.profile(joined)[domain], cl.profile(protein.alignment), atol=1e-6)
    result = cl.predict(joined)
    np.testing.assert_array_equal(np.triu(result.scores[np.ix_(domain, domain)], 6), np.triu(prediction.scores, 6))
    assert "deeper alignment" not in (result.advice or "")


def test_the_advice_names_the_part_that_has_no_homologues():
    alignment = cl.example("1ctfA").alignment
    joined, _ = fused(fused(alignment, 68)[0], 68 + 120)
    advice, alone = cl.predict(joined).advice, cl.predict(alignment).expected_precision
    assert "positions 69-308," in advice and f"{alone:.0%}" in advice and "deeper" not in advice


def test_a_second_domain_that_many_rows_have_belongs_to_the_family():
    alignment = cl.example("1ctfA").alignment
    assert family_columns(fused(alignment, 0, strays=len(alignment) // 3)[0]).mean() > 0.9


@pytest.mark.parametrize("rows", [["MKVLWEEFGHIK"], ["MKVLWEEFGHIK"] * 2, ["MKVLWEEFGHIK", "-" * 12]])
def test_without_homologues_every_column_counts(rows):
    assert family_columns(cl.Alignment.from_rows(rows)).all()
    assert cl.meff(cl.Alignment.from_rows(rows)) == len(set(rows))


def test_ragged_ends_belong_to_the_family():
    assert family_columns(cl.Alignment.from_rows(["GSHMKVLWEEFGHIK", "----RVLWDEFG---"])).all()
