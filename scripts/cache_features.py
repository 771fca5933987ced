"""Compute the features that a recipe will train on, on every core and beside them on the GPU, if there is one."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from multiprocessing import get_context
from pathlib import Path

import torch

import contactlib as cl
from contactlib.io.cores import quota
from contactlib.network.language_features import Reduction
from contactlib.prediction.feature_cache import FeatureCache
from contactlib.training.spoiling import mutated, ragged, shallower

ON_GPU = 4  # processes: one alone leaves it idle between its kernels


def variants(alignment: cl.Alignment, recipe: cl.Recipe) -> Iterator[cl.Alignment]:
    """Each form in which training may show an alignment."""
    yield alignment
    yield from (shallower(alignment, k) for k in range(recipe.samples if recipe.subsampled else 0))
    if recipe.ragged:
        yield ragged(alignment)
    if recipe.query_only:
        yield alignment.subsample(1)


def share_out(work: Callable[[int, str], object], count: int, devices: Sequence[str]) -> None:
    """Do pieces 0 to ``count`` in one process a device. The caller must not have used the GPU."""
    context = get_context("fork")
    taken = context.Value("i", 0)

    def run(device: str) -> None:
        torch.set_num_threads(1)
        while True:
            with taken.get_lock():
                piece, taken.value = taken.value, taken.value + 1
            if piece >= count:
                return
            work(piece, device)

    processes = [context.Process(target=run, args=(device,)) for device in devices]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    if any(process.exitcode for process in processes):
        raise SystemExit("computing the features failed")


def devices(cpu_too: bool) -> list[str]:
    cores = int(min(quota(), len(os.sched_getaffinity(0))))
    on_gpu = ["cuda"] * min(ON_GPU, cores) * (torch.cuda.device_count() > 0)
    return on_gpu + ["cpu"] * (cores - len(on_gpu)) * (cpu_too or not on_gpu)


def cache_alignments(chains: Sequence[cl.Protein], checked: Sequence[cl.Protein], recipe: cl.Recipe, to: Path) -> None:
    def work(k: int, device: str) -> None:
        if k < len(checked):
            FeatureCache(to, device)[checked[k].alignment]
            return
        for alignment in variants(chains[k - len(checked)].middle(recipe.max_length).alignment, recipe):
            FeatureCache(to, device)[alignment]

    share_out(work, len(checked) + len(chains), devices(cpu_too=True))


def cache_readings(
    chains: Sequence[cl.Protein], checked: Sequence[cl.Protein], recipe: cl.Recipe, reduction: Reduction, to: Path
) -> None:
    queries = [protein.middle(recipe.max_length).alignment.query for protein in chains]
    queries += [mutated(query) for query in queries if recipe.language_lost]
    queries += [protein.alignment.query for protein in checked]
    share_out(
        lambda k, device: FeatureCache(to, device).reading(reduction.to(device), queries[k]),
        len(queries),
        devices(cpu_too=False),
    )
