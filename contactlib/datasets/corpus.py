"""A corpus: proteins with their alignments and structures, as Parquet files with one row a chain."""

import os
import zlib
from collections.abc import Iterable
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from contactlib.io.text import PathLike, atomic, naming
from contactlib.types import Alignment, ContactlibError, Protein, Structure

FORMAT_VERSION = 1
_VERSION_KEY = b"contactlib_format_version"
_DAMAGED = "the file is damaged, or is not part of a corpus"
_CHECKSUM_KEY = b"contactlib_crc32"  # Parquet's own checksums leave out the pages' headers and the footer


def find_corpus() -> Path | None:
    """The ``corpus`` folder in ``CONTACTLIB_DATA``, if there is one."""
    data = os.environ.get("CONTACTLIB_DATA")
    return Path(data, "corpus") if data and Path(data, "corpus").is_dir() else None


def has_split(split: str) -> bool:
    """Whether the corpus in ``CONTACTLIB_DATA`` has such a split."""
    return (folder := find_corpus()) is not None and bool(_files(split, folder))


def _files(split: str, folder: PathLike) -> list[Path]:
    return sorted(file for file in Path(folder).glob("*.parquet") if split in (file.stem, file.stem.split("-")[0]))


def read_corpus(split: str, folder: PathLike | None = None, ids: Iterable[str] | None = None) -> list[Protein]:
    """The chains of one split, from ``SPLIT.parquet`` or ``SPLIT-*.parquet``.

    Parameters
    ----------
    folder
        By default the corpus in ``CONTACTLIB_DATA``.
    ids
        Only these chains.
    """
    if (folder := folder or find_corpus()) is None:
        raise ContactlibError("no corpus: set CONTACTLIB_DATA to the folder that holds it, or run `contactlib corpus`")
    if not (files := _files(split, folder)):
        raise ContactlibError(f"{folder}: the corpus has no split named {split!r}")
    wanted = None if ids is None else set(ids)
    return [protein for file in files for protein in read_proteins(file, wanted)]


def read_proteins(path: PathLike, ids: set[str] | None = None) -> list[Protein]:
    """The chains in one Parquet file."""
    with naming(path):
        try:
            with pq.ParquetFile(path, page_checksum_verification=True) as file:
                if int((file.schema_arrow.metadata or {}).get(_VERSION_KEY, 1)) > FORMAT_VERSION:
                    raise ContactlibError("this corpus needs a newer contactlib")
                proteins, checksum = [], 0
                for row in (row for batch in file.iter_batches(64) for row in batch.to_pandas().to_dict("records")):
                    checksum = _crc32(checksum, row)
                    if ids is None or row["id"] in ids:
                        proteins.append(_protein(row))
                if int((file.metadata.metadata or {}).get(_CHECKSUM_KEY, checksum)) != checksum:
                    raise ContactlibError(_DAMAGED)
                return proteins
        except (pa.ArrowException, AttributeError, KeyError, OSError, TypeError, ValueError) as error:
            raise ContactlibError(getattr(error, "strerror", None) or _DAMAGED) from error


def write_proteins(path: PathLike, proteins: Iterable[Protein], split: str) -> None:
    """Write chains as one Parquet file."""
    rows = [
        {
            "id": protein.id,
            "split": split,
            "cluster": protein.cluster,
            "sequence": protein.alignment.query,
            "first_residue": protein.first_residue,
            "coordinates": protein.structure.coordinates.astype(np.float32).ravel(),
            "secondary_structure": protein.secondary_structure,
            "accessibility": protein.accessibility.astype(np.float32),
            "cath_class": protein.cath_class,
            "source": protein.source,
            "alignment": "\n".join(protein.alignment.rows),
        }
        for protein in proteins
    ]
    table = pa.Table.from_pylist(rows).replace_schema_metadata({_VERSION_KEY: str(FORMAT_VERSION)})
    options = {"compression": "zstd", "compression_level": 12, "write_statistics": False, "write_page_checksum": True}
    with atomic(path) as temporary, pq.ParquetWriter(temporary, table.schema, **options) as file:
        file.write_table(table)
        # Not in the schema's metadata, which would follow the table into a user's edited copy.
        file.add_key_value_metadata({_CHECKSUM_KEY: str(reduce(_crc32, rows, 0))})


def _crc32(checksum: int, row: dict[str, Any]) -> int:
    for value in row.values():
        checksum = zlib.crc32(value.encode() if isinstance(value, str) else np.array(value, "<f4").tobytes(), checksum)
    return checksum


def _protein(row: dict[str, Any]) -> Protein:
    coordinates = np.array(row["coordinates"], np.float32).reshape(len(row["sequence"]), 5, 3)
    rows = [row["sequence"], *row["alignment"].split()[1:]]
    return Protein(
        alignment=Alignment.from_rows(rows, row["id"]),
        structure=Structure(row["sequence"], coordinates, row["id"]),
        secondary_structure=row["secondary_structure"],
        accessibility=np.array(row["accessibility"], np.float32),
        first_residue=row["first_residue"],
        cluster=row["cluster"],
        cath_class=row["cath_class"] if isinstance(row["cath_class"], str) else None,
        source=row["source"],
    )
