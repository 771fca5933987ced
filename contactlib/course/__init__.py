"""What the notebooks need around their story, and the inner steps of the library that they open up."""

from contactlib.course.cases import CASES, from_pairs, predict_case
from contactlib.course.diagrams import diagram
from contactlib.course.exercises.checking import check
from contactlib.course.exercises.networks import Network, masked_loss, train_on
from contactlib.course.lesson import family, finding, if_available, may_send, progress, show_recorded, start
from contactlib.course.motifs import plot_motifs
from contactlib.course.own_protein import OwnProtein, require, zip_folder
from contactlib.course.pictures import beads, plot_alignment, plot_chain, plot_side_by_side
from contactlib.course.practice import epochs, make_examples, mean_precision, paper_inputs, paper_weights
from contactlib.course.targets import blind_targets
from contactlib.course.widgets import download, slider
from contactlib.datasets.casp12 import domains
from contactlib.datasets.recorded import published, recorded_prediction
from contactlib.devices import pick_device
from contactlib.experiments.arms import (
    averaging_arms,
    depth_arms,
    feature_arms,
    formulation_arms,
    patch_data,
    run_folder,
    scale_data,
)
from contactlib.experiments.comparison import run_arms
from contactlib.experiments.ensemble import score_variants, two_folds
from contactlib.features.amino_acids import CONTACT_POTENTIAL
from contactlib.features.esm import load_esm, read_sequence
from contactlib.features.language_models import ESM_LARGE, ESM_SMALL, NOT_BLIND
from contactlib.features.rows import weighted_rows
from contactlib.genetic.evolution import Evolution, fitness_of
from contactlib.genetic.profile_centres import balanced_samples, mean_centres
from contactlib.types.alphabet import SYMBOLS

__all__ = [
    "CASES",
    "CONTACT_POTENTIAL",
    "ESM_LARGE",
    "ESM_SMALL",
    "NOT_BLIND",
    "SYMBOLS",
    "Evolution",
    "Network",
    "OwnProtein",
    "averaging_arms",
    "balanced_samples",
    "beads",
    "blind_targets",
    "check",
    "depth_arms",
    "diagram",
    "domains",
    "download",
    "epochs",
    "family",
    "feature_arms",
    "finding",
    "fitness_of",
    "formulation_arms",
    "from_pairs",
    "if_available",
    "load_esm",
    "make_examples",
    "masked_loss",
    "may_send",
    "mean_centres",
    "mean_precision",
    "paper_inputs",
    "paper_weights",
    "patch_data",
    "pick_device",
    "plot_alignment",
    "plot_chain",
    "plot_motifs",
    "plot_side_by_side",
    "predict_case",
    "progress",
    "published",
    "read_sequence",
    "recorded_prediction",
    "require",
    "run_arms",
    "run_folder",
    "scale_data",
    "score_variants",
    "show_recorded",
    "slider",
    "start",
    "train_on",
    "two_folds",
    "weighted_rows",
    "zip_folder",
]
