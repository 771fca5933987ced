import gzip
from textwrap import wrap

import pytest
from hypothesis import given, strategies as st

import contactlib as cl
from contactlib.io import alignments, text
from contactlib.io.alignments import parse_alignment, read_sequence

ROWS = ["MKVLWEEF", "MRV-WDEF", "-KILYEQ-"]
FASTA = ">q\nMKVLWEEF\n>a\nMRV-WDEF\n>b\n-KILYEQ-\n"
A3M = ">q\nMKVLWEEF\n>a\nMRVgg-WDEF\n>b\npp-KILYEQ-\n"
STOCKHOLM = (
    "# STOCKHOLM 1.0\n#=GF ID x\n#=GS a DE a protein\n\n"
    "q MKV..L\n#=GR q PP 999..9\na MRVgg-\nb -KI..L\n#=GC RF xxx..x\n\n"
    "q WEEF\na WDEF\nb YEQ-\n//\n"
)
CLUSTAL = "CLUSTAL W (1.83)\n\n\nq  MKV--L 4\na  MRVGG- 5\nb  -KI--L 3\n    ::\n\nq  WEEF\na  WDEF\nb  YEQ-\n   ::*\n"
FORMS = {
    "fasta": FASTA,
    "a3m": A3M,
    "stockholm": STOCKHOLM,
    "clustal": CLUSTAL,
    "psicov": "\n".join(ROWS) + "\n",
    "a2m": ">q\n..MKV..LWEEF\n>a\n..MRVgg-WDEF\n>b\npp-KI..LYEQ-\n",
    "a2m with a lower-case query": ">q\nmkV..LWEEf\n>a\nmrVgg-WDEf\n>b\n.kI..LYEQ.\n",
    "a3m with a lower-case query": ">q\nmkVLWEEf\n>a\nmrVgg-WDEf\n>b\nxkILYEQ\n",
    "wrapped": ">q\nMKVL\nWEEF\n>a\nMRVg\ng-WD\nEF\n>b\n-KIL\nYEQ-\n",
    "colabfold": "#8\t1\n" + A3M + "\0>q\nMKVLWEEF\n\0",
    "annotations": ">ss_pred PSIPRED\nCCHHHHHC\n>ss_conf\n99887766\n>q_consensus\nmkxlwexf\n"
    + A3M
    + ">sa_dssp\nABCDEABC\n",
    "duplicate names": A3M.replace(">b", ">a"),
    "duplicate names in blocks": STOCKHOLM.replace("\nb ", "\na "),
    "lower case": FASTA.lower(),
    "dots, stars and odd letters": ">q\nMKVLWEEF*\n>a\nMRV.WDEF*\n>b\nXKILYEQB\n",
    "stops inside rows": ">q\nMKVLWEEF\n>a\nMRV*WDEF*\n>b\n-KILYEQ*\n",
    "a stop that ends only the query": ">q\nMKVLWEEF*\n>a\nMRV-WDEF\n>b\n-KILYEQ-\n",
    "identities as dots": ">q\nMKVLWEEF\n>a\n.R.-.D..\n>b\n-.I.Y.Q-\n",
    "pir": "C; a comment\n>P1;q\nsequence:q:::::::0.00: 0.00\nMKVL\nWEEF*\n>P1;a\n\nMRV-WDEF*\n>P1;b\nb\n-KILYEQ-*\n",
    "a query named as a consensus": ">ss_pred\nCCHHHHHC\n" + A3M.replace(">q", ">my_consensus"),
    "a consensus named after the query": ">q_consensus\nMKILWEEF\n" + A3M,
    "a consensus of weak columns": ">family_consensus\nMkxLWexF\n" + A3M + ">Consensus\nMKILWEEF\n",
    "gaps in the query": ">q\nMK-VLWEEF-\n>a\nMRAV-WDEFC\n>b\n-K-ILYEQ--\n",
}
SAVED_AS = {
    "clean": str.encode,
    "crlf": lambda t: t.replace("\n", "\r\n").encode(),
    "bom": lambda t: t.encode("utf-8-sig"),
    "blank lines": lambda t: ("\n" + t.replace("\n", "\n\n")).encode(),
    "trailing spaces": lambda t: t.replace("\n", " \t\n").encode(),
    "no last newline": lambda t: t.rstrip().encode(),
    "latin-1 names": lambda t: t.replace(">a", ">é a").replace("a protein", "é").encode("latin-1"),
}


@pytest.mark.parametrize("saved_as", SAVED_AS)
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_alignment(write, form, saved_as):
    assert cl.read_alignment(write(SAVED_AS[saved_as](FORMS[form]))).rows == ROWS


def test_gzip_and_a_misleading_name(write):
    alignment = cl.read_alignment(write(gzip.compress(STOCKHOLM.encode()), "my family.A3M.GZ"))
    assert (alignment.name, alignment.rows) == ("my family", ROWS)


@pytest.mark.parametrize("content", [FASTA, A3M.replace("pp", ""), STOCKHOLM, CLUSTAL])
def test_query_by_name(write, content):
    assert cl.read_alignment(write(content), query="b").rows == ["KILYEQ", "KVLWEE", "RV-WDE"]


def test_one_row_and_a_typed_sequence(write):
    assert cl.read_alignment(write(">q\nmkvlweef")).rows == ROWS[:1]
    assert cl.Alignment.from_sequence(">mine\n 1 mkvl\n 5 wEEf *\n").rows == ROWS[:1]


SEQUENCE = cl.example("6zu5SQ0").alignment.query[:120]
BLOCKS = [" ".join(wrap(line, 10)) for line in wrap(SEQUENCE, 60)]
PASTED = {
    "one line": SEQUENCE + "*",
    **{f"wrapped at {width}": "\n".join(wrap(SEQUENCE, width)) for width in (10, 40, 60, 70, 119)},
    "blocks": "\n".join(BLOCKS),
    "genbank": f"ORIGIN\n  1 {BLOCKS[0].lower()}\n 61 {BLOCKS[1].lower()}\n//\n",
    "uniprot": f"  10  20  30  40  50  60\n{BLOCKS[0]}\n  70  80  90  100  110  120\n{BLOCKS[1]}\n",
    "numbers at the ends": f"1{SEQUENCE[:60]}60\n61{SEQUENCE[60:]}120",
    "numbered under a header": f">sp|P69905|HBA_HUMAN hemoglobin\n1 {BLOCKS[0]}\n61 {BLOCKS[1]}\n",
}


@pytest.mark.parametrize("form", PASTED)
def test_a_bare_sequence_typed_or_in_a_file(write, form):
    assert read_sequence(PASTED[form]) == SEQUENCE
    assert cl.read_alignment(write(PASTED[form])).rows == [SEQUENCE]


@pytest.mark.parametrize("form", ["one line", "wrapped at 10", "wrapped at 60", "blocks"])
@pytest.mark.parametrize(
    "title", ["Cold shock protein", "1c9oA", "CspB", "HEAT SHOCK\nFROM YEAST", "my first try " * 6]
)
def test_a_title_does_not_become_residues(write, title, form):
    for source in (text := f"{title}\n{PASTED[form]}", write(text)):
        with pytest.raises(cl.ContactlibError, match="looks like a title"):
            read_sequence(source)


def test_wrapped_lines_may_be_alike_by_chance(write):
    query = cl.example("1ctfA").alignment.query
    assert cl.read_alignment(write("\n".join(wrap(query, 30)))).rows == [query]


def test_rows_without_gaps_or_names_are_not_one_wrapped_sequence(write):
    rows = [SEQUENCE[:40], SEQUENCE[:20] + SEQUENCE[60:80], SEQUENCE[:15] + SEQUENCE[80:105]]
    assert cl.read_alignment(write("\n".join(rows))).rows == rows


@pytest.mark.parametrize(
    "name",
    [
        *["P69905", "A0A023GPI8", "1ubq", "1UBQ_A", "pdb_00001crn", "NP_000509.1", "HBA_HUMAN", "sp|P69905|HBA_HUMAN"],
        *["p53", "BRCA1", "hemoglobin subunit beta", "lysozyme", "UBIQUITIN", "INSULIN", "trypsin", "adenylate kinase"],
        *["Ras", "recA", "interleukin 6", "glyceraldehyde-3-phosphate dehydrogenase", "green fluorescent protein"],
    ],
)
def test_an_id_or_a_name_is_no_sequence(name):
    with pytest.raises(cl.ContactlibError, match=r"looks like an id or a name.*contactlib get"):
        cl.predict(name)


def test_an_id_is_no_file_either():
    with pytest.raises(cl.ContactlibError, match="'P69905' looks like an id"):
        cl.read_alignment("P69905")


def test_short_peptides_are_sequences():
    typed = ["mkv lw", "1 mkv 4 lw", "GIVEQCCTSICSLYQLENYCN", "MKVLUWXEF", ">odd\nlysozyme"]
    assert list(map(read_sequence, typed)) == ["MKVLW", "MKVLW", "GIVEQCCTSICSLYQLENYCN", "MKVLUWXEF", "LYSOZYME"]
    assert read_sequence("GIVEQCCTSIN") == "GIVEQCCTSIN"
    with pytest.raises(cl.ContactlibError, match="No such file"):
        read_sequence("my_protein.fasta")


def test_psicov_keeps_every_column(write):
    assert cl.read_alignment(write("-KVL\nMRV-\n")).rows == ["XKVL", "MRV-"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\x89PNG\r\n\x1a\n\x00\x02\x03", "binary"),
        (FASTA.encode("utf-16"), "UTF-16"),
        (FASTA[:-4], r"row 3 \(b\).*cut off"),
        (A3M + ">c\n", "cut off"),
        (STOCKHOLM[:-8], "cut off"),
        (A3M + "\0>r\nMKILW\n>c\nMRI-W\n", r"row 4 \(r\) is a second query"),
        (A3M.replace(">q", ">101") + "\0>102\nGHIKDDPA\n", r"row 4 \(102\) is a second query"),
        (f"#8\t1\n{A3M}\0" * 2, "two or more ColabFold alignments"),
        ("P69905\n", "looks like an id"),
        (STOCKHOLM * 2, "several alignments"),
        (">q\nMKVLWEEF\n>a\nMRVWDEFKL\n>b\nKILYEQ\n", "not aligned: align them"),
        (">q\nMKVLWEEF\n>a\nMRV-WDEFK\n>b\n-KILYEQ-\n", r"row 2 \(a\) has 9 columns and the query 8"),
        (">q\nACGTTGCAACGTAGCTAGCT\n", "DNA or RNA"),
        ("#4,4\t1,1\n" + FASTA, "complex"),
        (">q\nMKVL:WEEF\n", "complex"),
        (FASTA.replace("WDEF", "WD3F"), r"row 2 \(a\) holds '3'"),
        (">q\n" + "MKVLW" * 600, "past the limit"),
        ("ATOM      1  N   MET A   1\nATOM      2\n", "not an alignment"),
    ],
)
def test_bad_files_are_named_with_the_cause(write, content, cause):
    with pytest.raises(cl.ContactlibError, match=f"bad.a3m: .*{cause}"):
        cl.read_alignment(write(content, "bad.a3m"))


def test_limits_and_damaged_gzip(write, monkeypatch):
    with pytest.raises(cl.ContactlibError, match="cut off or damaged"):
        cl.read_alignment(write(gzip.compress(FASTA.encode())[:-9], "cut.gz"))
    monkeypatch.setattr(alignments, "MAX_ROWS", 2)
    with pytest.raises(cl.ContactlibError, match="3 rows is past the limit"):
        cl.read_alignment(write(FASTA))
    monkeypatch.setattr(text, "MAX_FILE_BYTES", 10_000)
    with pytest.raises(cl.ContactlibError, match="the most that can be read"):
        cl.read_alignment(write(gzip.compress(b">q\n" + b"M" * 10**6), "bomb.gz"))


@given(st.data())
def test_any_format_gives_the_same_alignment(data):
    query = data.draw(st.text("DEFHIKLMP", min_size=2, max_size=9))
    others = st.lists(st.text("ADEFHIKW-", min_size=len(query), max_size=len(query)), max_size=5)
    rows = [query, *data.draw(others)]
    cut = data.draw(st.integers(1, len(query) - 1))
    blocks = "\n".join(
        "".join(f"r{k} {row[part]}\n" for k, row in enumerate(rows)) for part in (slice(cut), slice(cut, None))
    )
    a3m = "".join(f">r{k}\n{row[:cut]}{'g' * k}{row[cut:]}\n" for k, row in enumerate(rows))
    for content in (a3m, "\n".join(rows), f"# STOCKHOLM 1.0\n{blocks}//\n", f"CLUSTAL\n\n{blocks}"):
        assert parse_alignment(content).rows == rows


def test_written_files_read_back(files, protein):
    assert cl.read_alignment(files / "family.a3m").rows == protein.alignment.rows


def test_names_stay_text_in_html():
    assert "<script>" not in cl.Alignment.from_rows(ROWS, "<script>")._repr_html_()
