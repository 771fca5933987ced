# The public names. `__init__.py` reads this list, and loads each on first use.
from .datasets.casp12 import casp12_domain as casp12_domain
from .datasets.corpus import read_corpus as read_corpus
from .datasets.entries import get as get
from .datasets.packaged import example as example, packaged_proteins as packaged_proteins
from .experiments.benchmark import benchmark as benchmark
from .experiments.other_predictors import benchmark_predictions as benchmark_predictions
from .experiments.summaries import compare as compare, summarise as summarise
from .features.esm import contact_head as contact_head
from .features.inputs import Features as Features, compute_features as compute_features
from .features.meff import meff as meff, sequence_weights as sequence_weights
from .features.paper import (
    contact_potential as contact_potential,
    couplings as couplings,
    mutual_information as mutual_information,
    profile as profile,
)
from .folding.folder import fold as fold
from .genetic.ensemble import Ensemble as Ensemble, train_ensemble as train_ensemble
from .genetic.profile_centres import LabelledChain as LabelledChain
from .homologues.search import search as search, search_all as search_all
from .io.alignments import read_alignment as read_alignment, write_alignment as write_alignment
from .io.cns import read_restraints as read_restraints
from .io.downloads import fetch as fetch
from .io.predictions import read_prediction as read_prediction, write_npz as write_npz, write_rr as write_rr
from .io.structures import read_structure as read_structure, write_structure as write_structure
from .metrics import coverage as coverage, precision as precision, precision_table as precision_table
from .network.architecture import Architecture as Architecture
from .plots.comparison import plot_comparison as plot_comparison
from .plots.maps import plot_contacts as plot_contacts, plot_map as plot_map, use_theme as use_theme
from .plots.structures import plot_structure as plot_structure, view_structure as view_structure
from .prediction.domains import suggest_domains as suggest_domains
from .prediction.pipeline import predict as predict, predict_domains as predict_domains
from .prediction.results import write_results as write_results
from .restraints import (
    make_restraints as make_restraints,
    select_contacts as select_contacts,
    write_restraints as write_restraints,
)
from .structure.superposition import lddt as lddt, rmsd as rmsd, superimpose as superimpose, tm_score as tm_score
from .training.corpus_building import build_corpus as build_corpus
from .training.loop import train as train
from .training.recalibration import recalibrate as recalibrate
from .training.recipes import Recipe as Recipe
from .types.alignment import Alignment as Alignment
from .types.errors import ContactlibError as ContactlibError, UnavailableError as UnavailableError
from .types.prediction import Prediction as Prediction
from .types.protein import Protein as Protein
from .types.restraints import Restraints as Restraints
from .types.structure import Structure as Structure

__version__: str
