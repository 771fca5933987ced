"""Protein contact prediction: an alignment in; contacts, CNS restraints and a 3D model out.

Names load on first use, so importing the package does not import torch. ``docs/api.md`` lists them.
"""

from importlib import import_module
from typing import Any

__version__ = "0.3.0"

_MODULES = {
    "types.alignment": "Alignment",
    "types.errors": "ContactlibError UnavailableError",
    "types.prediction": "Prediction",
    "types.protein": "Protein",
    "types.restraints": "Restraints",
    "types.structure": "Structure",
    "io.alignments": "read_alignment write_alignment",
    "datasets.casp12": "casp12_domain",
    "io.cns": "read_restraints",
    "datasets.corpus": "read_corpus",
    "io.downloads": "fetch",
    "datasets.packaged": "example packaged_proteins",
    "io.predictions": "read_prediction write_npz write_rr",
    "io.structures": "read_structure write_structure",
    "features.couplings": "couplings",
    "prediction.domains": "suggest_domains",
    "genetic.ensemble": "Ensemble train_ensemble",
    "features.inputs": "Features compute_features mutual_information profile",
    "folding.folder": "fold",
    "features.meff": "meff sequence_weights",
    "metrics": "coverage precision precision_table",
    "plots.maps": "plot_contacts plot_map use_theme",
    "restraints": "make_restraints select_contacts write_restraints",
    "homologues.search": "search search_all",
    "plots.structures": "plot_structure view_structure",
    "structure.superposition": "rmsd superimpose tm_score",
    "experiments.benchmark": "benchmark summarise",
    "training.corpus_building": "build_corpus",
    "prediction.pipeline": "predict predict_domains",
    "prediction.results": "write_results",
    "training.loop": "train",
}
_HOME = {name: module for module, names in _MODULES.items() for name in names.split()}
__all__ = sorted(_HOME)


def __getattr__(name: str) -> Any:
    if name not in _HOME:
        raise AttributeError(f"module 'contactlib' has no attribute {name!r}")
    return getattr(import_module(f"contactlib.{_HOME[name]}"), name)


def __dir__() -> list[str]:
    return __all__
