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
    "files.alignments": "read_alignment write_alignment",
    "files.casp12": "casp12_domain",
    "files.cns": "read_restraints",
    "files.corpus": "read_corpus",
    "files.downloads": "fetch",
    "files.packaged": "example packaged_proteins",
    "files.predictions": "read_prediction write_npz write_rr",
    "files.structures": "read_structure write_structure",
    "methods.couplings": "couplings",
    "methods.domains": "suggest_domains",
    "methods.ensemble": "Ensemble train_ensemble",
    "methods.features": "Features compute_features mutual_information profile",
    "methods.folding": "fold",
    "methods.meff": "meff sequence_weights",
    "methods.metrics": "coverage precision precision_table",
    "methods.plots": "plot_contacts plot_map use_theme",
    "methods.restraints": "make_restraints select_contacts write_restraints",
    "methods.search": "search search_all",
    "methods.structure_plots": "plot_structure view_structure",
    "methods.superposition": "rmsd superimpose tm_score",
    "workflows.benchmark": "benchmark summarise",
    "workflows.corpus_building": "build_corpus",
    "workflows.prediction": "predict predict_domains",
    "workflows.results": "write_results",
    "workflows.training": "train",
}
_HOME = {name: module for module, names in _MODULES.items() for name in names.split()}
__all__ = sorted(_HOME)


def __getattr__(name: str) -> Any:
    if name not in _HOME:
        raise AttributeError(f"module 'contactlib' has no attribute {name!r}")
    return getattr(import_module(f"contactlib.{_HOME[name]}"), name)


def __dir__() -> list[str]:
    return __all__
