"""The inputs of the your-own-protein notebook, turned into alignments and a native."""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from dataclasses import replace

import contactlib as cl
from contactlib.io.alignments import names_a_file, read_sequence
from contactlib.io.text import stem
from contactlib.prediction.models import predictor
from contactlib.prediction.pipeline import predict_with
from contactlib.types.alignment import Alignment
from contactlib.types.errors import ContactlibError
from contactlib.types.prediction import Prediction


class OwnProtein:
    """The notebook's parameters say what each argument is. With neither alignment nor sequence, it is the example."""

    def __init__(
        self,
        alignment_file: str,
        query: str,
        sequence: str,
        database: str,
        use_colabfold: bool,
        native_file: str,
        chain: str,
    ) -> None:
        if alignment_file and sequence:
            raise ContactlibError("give alignment_file or sequence, not both")
        if (database or use_colabfold) and not sequence:
            raise ContactlibError("a search needs a sequence")
        if database and use_colabfold:
            raise ContactlibError("give database or use_colabfold, not both")
        self.database, self.use_colabfold = database, use_colabfold
        example = None if alignment_file or sequence else cl.example()
        if sequence:  # a pasted one is named after its letters, so that two never share a folder
            letters = read_sequence(sequence)
            name = stem(sequence) if names_a_file(sequence) else f"query_{zlib.crc32(letters.encode()):08x}"
            first = Alignment.from_sequence(letters, name)
        else:
            first = example.alignment if example else cl.read_alignment(alignment_file, query or None)
        self.native = (
            cl.read_structure(native_file, first.query, chain or None) if native_file else example and example.structure
        )
        self.searches = bool(database or use_colabfold)
        self.alignments = (
            [replace(found, name=first.name) for found in self._search(first.query)] if self.searches else [first]
        )

    def _search(self, sequence: str) -> list[Alignment]:
        return (
            [cl.search(sequence, method="colabfold")] if self.use_colabfold else cl.search_all(sequence, self.database)
        )

    def predict(self, model: str, device: str, domains: Sequence[str]) -> Prediction:
        """Where the whole chain was searched for, each domain is too."""
        return predict_with(predictor(model, device), self.alignments, domains, self._search if self.searches else None)
