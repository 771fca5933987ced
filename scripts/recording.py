"""What the steps of ``record.py`` share: the splits, the work folder, and how a table is kept."""

import hashlib
import platform
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import pandas as pd
import torch

import contactlib as cl
from contactlib.datasets.corpus import find_corpus
from contactlib.devices import fast_dtype
from contactlib.experiments import arms as experiments
from contactlib.io.locations import WEIGHTS
from contactlib.io.text import write_text

SEED = 0
SPLITS = ("validation", "psicov150", "casp12", "casp13")
LONG = "validation, over 200"
ARMS = ("pixel", "patch")  # they are scored in their own experiment
Tables = Iterator[tuple[str, pd.DataFrame, str]]  # name, table, and the data behind it


def once(path: Path, compute: Callable[..., pd.DataFrame], *arguments: object, **options: object) -> pd.DataFrame:
    if not path.exists():
        write_text(path, compute(*arguments, **options).to_csv(index=False))
    return pd.read_csv(path)


def chains(split: str) -> list[cl.Protein]:
    """A split. Validation is its chains of up to 200 residues, and the longer ones are a set of their own."""
    if split == LONG:
        return [p for p in cl.read_corpus("validation") if p.alignment.length > experiments.SHORT]
    return experiments.short_validation() if split == "validation" else cl.read_corpus(split)


def hardware() -> str:
    if torch.cuda.is_available():
        return torch.cuda.get_device_name()
    return f"{platform.machine()} CPU with {torch.backends.cpu.get_cpu_capability()}" + " and bfloat16" * (
        fast_dtype(torch.device("cpu")) == torch.bfloat16
    )


def version(*files: Path) -> str:
    """A hash of what these files hold, and of torch's release."""
    return hashlib.sha256(b"".join([torch.__version__.encode(), *map(Path.read_bytes, sorted(files))])).hexdigest()[:12]


def work_folder(parent: Path) -> Path:
    """A folder for this state of the package. Features are dearer and change less, so they are kept across states."""
    package = Path(cl.__file__).parent
    inputs = [file for file in package.glob("data/*") if file.is_file()] + list(
        (find_corpus() or parent).glob("*.parquet")
    )
    folder = parent / version(*package.rglob("*.py"), *Path(__file__).parent.glob("*.py"), *WEIGHTS.iterdir(), *inputs)
    kept = parent / f"features-{version(*package.glob('features/*.py'), package / 'network/language_features.py')}"
    for one in (folder, kept):
        one.mkdir(parents=True, exist_ok=True)
    if not (folder / "features").exists():
        (folder / "features").symlink_to(kept.absolute(), target_is_directory=True)
    return folder


def store(path: Path, table: pd.DataFrame, seeds_kept: int = 0, models: Sequence[str] = ()) -> None:
    """Write a table. Of the old rows, those of the first seeds stay, and those of all but the named models."""
    if seeds_kept or models:
        old = pd.read_csv(path)
        renewed = pd.Series(True, old.index)
        if seeds_kept:
            renewed &= old["run"] >= SEED + seeds_kept
        if models:
            renewed &= old["map" if "map" in old else "model"].isin(models)
        table = pd.concat([old[~renewed], table])
    write_text(path, table.to_csv(index=False))
