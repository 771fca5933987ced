"""What thinning a deep alignment costs: precision from all its rows, and from at most 8,000, 4,000 and 2,000.

    python benchmarks/thinning.py FOLDER

The folder holds NAME.a3m with NAME.pdb. Families of under 5,000 rows are passed over. Rows go to
``benchmarks/thinning.csv``.
"""

from __future__ import annotations

import sys
from functools import partial
from pathlib import Path
from unittest.mock import patch

import pandas as pd

import contactlib as cl
from contactlib.features.rows import THINNED_ROWS, thin


def precision(alignment: cl.Alignment, native: cl.Structure, max_rows: int) -> float:
    with patch("contactlib.features.couplings.thin", partial(thin, max_rows=max_rows)):
        return cl.precision(cl.predict(alignment, advise=False), native)


def family(path: Path, alignment: cl.Alignment) -> dict[str, object]:
    native, rows = cl.read_structure(path.with_suffix(".pdb"), alignment.query), len(alignment)
    limits = {"all": rows} | {str(n): min(n, rows) for n in (THINNED_ROWS, 4_000, 2_000)}
    scores = {limit: precision(alignment, native, limit) for limit in set(limits.values())}
    return {"id": path.stem, "rows": rows, "length": alignment.length} | {k: scores[n] for k, n in limits.items()}


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    alignments = {path: cl.read_alignment(path) for path in sorted(Path(sys.argv[1]).glob("*.a3m"))}
    table = pd.DataFrame(family(path, one) for path, one in alignments.items() if len(one) >= 5_000).round(4)
    table.to_csv(Path(__file__).with_suffix(".csv"), index=False)
    print(table.to_string(index=False), table.mean(numeric_only=True).round(4).to_string(), sep="\n")
