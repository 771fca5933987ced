import csv

import pytest

import contactlib as cl
from contactlib.io.locations import DATA
from contactlib.training.corpus_lists import read_chain_list

CHAINS = {("1dec", "A"): "train", ("1e32", "B"): "validation", ("2abc", "a"): ""}
FORMS = {
    "clean": "1decA,train\n1e32_B,validation\n2abca\n",
    "spaces": "# ours, mostly\n1decA   train\n1e32:B val \n2abca\n",
    "semicolons": "\ufeffsep=;\r\nPDB ID;Split\r\n1DECA;Train\r\n;\r\n1E32B;VALIDATION\r\n2ABCa;\r\n;\r\n",
    "tabs": "Chain\tSet\n1decA\tTraining\n1e32B\tvalidation\n2abca\t\n",
    "quotes": '"","id","split"\n"1","1decA","train"\n"2","1e32B", "validation"\n"3","2abca",""\n',
    "title": "2024 list;;\n;;\nSplit;Å;Id\ntrain;1,5;1decA\nvalidation;2,0;1e32B\n;1,8;2abca\n",
    "notes": 'id,name,split\n1decA,"decorsin,\nleech",train\n1e32B,p97,validation\n2abca,,\n',
    "chain column": "Entry,Chain ID,Split\n1DEC,A,train\n1E32,B,validation\n2ABC,a,\n",
    "other names": "PDB;Kette;Satz\n1dec;A;train\n1e32;B;validation\n2abc;a;\n",
    "no header": "1dec,A,train\n1e32,B,validation\n2abc,a\n",
    "dates and numbers": "pdb,chain,split\n01-Dec,A,train\n1.00E+32,B,validation\n2ABC,a,\n",
    "extended ids": "pdb_00001dec_A,train\nPDB_00001E32B,validation\n2abca\n",
    "twice": "1decA,train\n1decA\n1e32B+,validation\n1e32B++,train\n2abca\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_a_list_reads_the_same_however_it_was_saved(write, form):
    assert read_chain_list(write(FORMS[form])) == CHAINS


def test_another_column_is_no_split(write):
    assert read_chain_list(write("id,protein\n1ubqA,ubiquitin\n")) == {("1ubq", "A"): ""}
    assert read_chain_list(write("1ubqA,t2\n")) == {("1ubq", "A"): "t2"}
    assert read_chain_list(write("id,Set\n1ubqA,holdout\n")) == {("1ubq", "A"): "holdout"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id\n1ubqA\nubiquitin", "line 3: 'ubiquitin' is not a chain id"),
        ("pdb,chain\nubiquitin,A\n1crn,A", "line 2: 'ubiquitin' is not a chain id"),
        ("1uq\n1ubqA", "line 1: '1uq' is not a chain id"),
        ("pdb,chain\n1ubq,A B", "line 2: 'A B' is not a chain id"),
        ("1ubqA,../x", "line 1: '../x' is not a split"),
        ("pdb;chain\n1,00E+10;A", r"line 2: a spreadsheet has turned an id into 1,00E\+10"),
        ("id,split\n", "there is no chain id"),
    ],
)
def test_bad_lists(write, text, cause):
    with pytest.raises(cl.ContactlibError, match=f"input: {cause}"):
        read_chain_list(write(text))


def test_every_pdb_chain_of_our_own_list_is_read():
    rows = csv.DictReader((DATA / "chains.csv").read_text().splitlines())
    ids = {row["id"].rstrip("+") for row in rows if not row["split"].startswith("casp")}
    assert set(map("".join, read_chain_list(DATA / "chains.csv"))) == ids
