"""The pieces of ``record.py case_studies``: each target's inputs, and the experiments that tell its stages apart."""

import os
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from recording import SEED

import contactlib as cl
from contactlib.course.cases import from_pairs, predict_case, record_features
from contactlib.course.exercises.folding import degraded
from contactlib.datasets.recorded import published
from contactlib.io.locations import RECORDED

LIMITS = {"near misses": 12, "wrong anywhere": 999}  # how far apart, in Å, a degraded map's wrong pairs may be
# What is folded, by which protocol, and into how many models. The paper built 200 from its restraints.
FOLDS = [("paper", "z", 200), ("raptorx", "z", 200), ("raptorx", "best", 20), ("esm", "best", 20)]
FOLDS += [("shallow", "z", 20), ("couplings", "z", 20), *((by_hand, "best", 6) for by_hand in ("native", *LIMITS))]


def deepest_alignment(name: str) -> cl.Alignment:
    """T0864-D1 has one with further homologues beside the corpus, and T0866-D1 a public one."""
    domain = cl.casp12_domain(name)
    if name == "T0864-D1":
        return domain.cut(cl.read_alignment(Path(os.environ["CONTACTLIB_DATA"], "casp12", f"{name}.a3m")))
    return domain.cut(cl.read_alignment(cl.fetch("reference/T0866.a3m"))) if name == "T0866-D1" else domain.alignment()


def package_features(name: str) -> None:
    """What the networks read when a lesson runs them."""
    alignment = deepest_alignment(name)
    record_features(name, alignment.query, cl.compute_features(alignment))


def package_esm(name: str) -> None:
    """The map of ``esm``, which a lesson replays to spare a class 2.6 GB."""
    prediction = cl.predict(deepest_alignment(name), "esm", advise=False)
    kept = replace(prediction, listed=None, distances=None, distance_edges=None, hydrogen_bonds=None, torsions=None)
    cl.write_npz(kept, RECORDED / f"{name}_esm.npz", compress=True)


def folded(name: str, source: str, protocol: str, n_models: int) -> pd.DataFrame:
    """One row. A degraded map is L random long-range pairs with the paper's precision, which the control lacks."""
    native, alignment = cl.casp12_domain(name).native(), deepest_alignment(name)
    papers = published("case_studies").query("method == 'RaptorX postdict'").set_index("id")["long L"]
    if source == "native":
        prediction = from_pairs(native, *np.nonzero(native.contacts()))
    elif source in LIMITS:
        if name not in papers:
            return pd.DataFrame(columns=["id"])
        settings = native.resolved.sum(), papers[name], LIMITS[source], np.random.default_rng(SEED)
        prediction = from_pairs(native, *degraded(native.distances(), *settings))
    else:
        prediction = cl.predict(alignment, source, advise=False) if source == "esm" else predict_case(name, source)
    scores = [cl.tm_score(model, native) for model in cl.fold(prediction, n_models, protocol, SEED)[:5]]
    row = {"id": name, "meff": cl.meff(alignment), "map": source, "protocol": protocol, "models": n_models}
    return pd.DataFrame(
        [row | {"long L": cl.precision(prediction, native), "first": scores[0], "best of 5": max(scores)}]
    )


def by_depth(name: str, models: Sequence[str]) -> pd.DataFrame:
    """Precision from random parts of the alignment, three of each size."""
    native, alignment, rows = cl.casp12_domain(name).native(), deepest_alignment(name), []
    for size, draw in product(np.geomspace(1, len(alignment), 6).round().astype(int), range(3)):
        sample = alignment.subsample(size, SEED + draw)
        row = {"id": name, "rows": size, "meff": cl.meff(sample)}
        for model in models:
            rows.append(row | {"model": model, "long L": cl.precision(cl.predict(sample, model, advise=False), native)})
    return pd.DataFrame(rows)
