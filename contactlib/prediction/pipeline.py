"""From alignments to a prediction: pick the model, average, merge domains, and say how far to trust the result."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace

from torch import nn

from contactlib.devices import Device
from contactlib.io.alignments import names_a_file, read_alignment
from contactlib.io.text import PathLike, one_line
from contactlib.prediction.averaging import average, check_one_query
from contactlib.prediction.confidence import with_confidence
from contactlib.prediction.domains import merge_domain, parse_domains
from contactlib.prediction.models import Model, Predictor, predictor
from contactlib.types import Alignment, ContactlibError, Prediction
from contactlib.types.alignment import check_relatives
from contactlib.types.residues import numbers_from

Source = Alignment | PathLike


def predict(
    alignment: Source | Sequence[Source],
    model: Model = "raptorx",
    device: Device = "auto",
    domains: Sequence[str] = (),
    advise: bool = True,
    first_residue: int | None = None,
    network: nn.Module | None = None,
) -> Prediction:
    """Predict contacts. Where they are unlikely to be right, a warning is logged with what would help.

    Parameters
    ----------
    alignment
        An `Alignment`, a file's path or a bare sequence. The predictions from a list of them are averaged.
    model
        ``raptorx``, ``esm``, ``esm-small``, ``paper``, ``pixel``, ``patch``, ``shallow``, ``couplings``, ``mi`` or
        ``ga``; a checkpoint's path; or the result of `train`. ESM-2 is downloaded on first use, and runs here.
    domains
        Ranges such as ``["24-113,299-622", "114-298"]``. Each domain is also predicted alone, from its own columns,
        and that map replaces its part of the whole chain's.
    advise
        Whether to log that warning. It is in the prediction's ``advice`` either way.
    first_residue
        Your own number for the query's first residue, for models, tables of pairs and plots. Ranges count from 1.
    network
        An instance of your own class, for the weights that `train` saved of one to be loaded into.
    """
    run = predictor(model, device, network=network)
    return predict_with(run, as_alignments(alignment), domains, None, advise, device, first_residue)


def predict_domains(
    sequence: str,
    domains: Sequence[str],
    find: Callable[[str], Alignment | Sequence[Alignment]],
    model: Model = "raptorx",
    device: Device = "auto",
    first_residue: int | None = None,
) -> Prediction:
    """Search and predict for the whole chain and for each domain alone, and merge the maps.

    Parameters
    ----------
    find
        From a sequence to its alignments, such as ``lambda part: cl.search_all(part, ["uniref50.fasta"])``.
    """
    query, run = Alignment.from_sequence(sequence).query, predictor(model, device)
    parse_domains(domains, len(query))  # refuse a bad range before the first search
    return predict_with(run, as_alignments(find(query)), domains, find, device=device, first_residue=first_residue)


def predict_with(
    run: Predictor,
    alignments: Sequence[Alignment],
    domains: Sequence[str] = (),
    find: Callable[[str], Alignment | Sequence[Alignment]] | None = None,
    advise: bool = True,
    device: Device = "auto",
    first_residue: int | None = None,
) -> Prediction:
    """`predict` with a model that is already loaded."""
    check_one_query([(alignment.name, alignment.query) for alignment in alignments])
    ranges = parse_domains(domains, alignments[0].length)
    numbers = numbers_from(first_residue, alignments[0].length)
    prediction = average([run(alignment) for alignment in alignments])
    for residues in ranges:
        parts = [alignment.take_columns(residues) for alignment in alignments]
        if find is not None:
            parts = as_alignments(find(parts[0].query))
        prediction = merge_domain(prediction, average([run(part) for part in parts]), residues)
    prediction = with_confidence(replace(prediction, numbers=numbers), max(alignments, key=len), device)
    if advise and prediction.advice:
        logging.getLogger("contactlib").warning("%s: %s", one_line(prediction.name), prediction.advice)
    return prediction


def as_alignments(sources: Source | Sequence[Source]) -> list[Alignment]:
    """Whatever `predict` accepts, as a list."""
    if isinstance(sources, Alignment):
        check_relatives(sources)
        return [sources]
    if isinstance(sources, str) or not isinstance(sources, Sequence):
        return [read_alignment(sources) if names_a_file(sources) else Alignment.from_sequence(str(sources))]
    if not sources:
        raise ContactlibError("there is no alignment to predict from")
    return [alignment for source in sources for alignment in as_alignments(source)]
