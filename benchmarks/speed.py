"""Time contactlib beside whichever peers are installed, in one run, on an otherwise idle machine.

    python benchmarks/speed.py [couplings] [meff] [reading] [commands] [memory] [folding] [language] [training]
                               [load] [batches] [--families ALIGNMENT...]

The peers are ``ccmpred`` on the PATH, ConKit, NumPy and Biopython. Real families come from ``CONTACTLIB_DATA``, and
for the couplings from ``--families`` too; very deep and very long ones are synthetic, made by mutation and by joining.
Rows go to ``benchmarks/speed.csv``.
"""

from __future__ import annotations

import argparse
import importlib.util
import os
import re
import shutil
import string
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from Bio import SeqIO

import contactlib as cl
from contactlib.devices import pick_device
from contactlib.features.onehot import OneHot
from contactlib.features.potts import fit_potts
from contactlib.features.rows import ccmpred_weights
from contactlib.network.build import build_network
from contactlib.network.likelihood import Labels, negative_log_likelihood
from contactlib.prediction.feature_cache import FeatureCache
from contactlib.threads import torch_threads
from contactlib.training.examples import Minibatches
from contactlib.training.recipes import RECIPES
from contactlib.training.trainer import Trainer

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import twins

Rows = Iterator[dict[str, object]]
CORES = os.cpu_count()
CONTACTLIB = [sys.executable, "-m", "contactlib"]


def best_of(repeats: int, work: Callable[..., object], *arguments: object) -> float:
    return min(timeit.repeat(partial(work, *arguments), repeat=repeats, number=1))


def median_of(repeats: int, work: Callable[[], object]) -> float:
    return float(np.median(timeit.repeat(work, repeat=repeats, number=1)))


def run(*command: object, **variables: str) -> str:
    words, environment = [str(word) for word in command], os.environ | variables
    return subprocess.run(words, check=True, capture_output=True, text=True, env=environment).stdout


def row(work: str, alignment: cl.Alignment | None, seconds: float, **more: object) -> dict[str, object]:
    size = f"{alignment.name}, {len(alignment)} x {alignment.length}" if alignment else ""
    return {"work": work, "input": size, "seconds": seconds, **more}


def synthetic(n_rows: int, length: int) -> cl.Alignment:
    """Real families side by side, their rows drawn again with 15% of the letters swapped for others of the column."""
    random, parts = np.random.default_rng(0), []
    for protein in (p for p in cl.read_corpus("psicov150") if len(p.alignment) > 1_000):
        codes = protein.alignment.codes
        drawn = codes[random.integers(len(codes), size=n_rows)]
        parts.append(np.where(random.random(drawn.shape) < 0.15, random.permuted(drawn, axis=0), drawn))
        parts[-1][0] = codes[0]
        if sum(part.shape[1] for part in parts) >= length:
            break
    codes = np.hstack(parts)[:, :length].copy()
    return cl.Alignment("".join("ARNDCQEGHILKMFPSTWYVX"[code] for code in codes[0]), codes, "synthetic")


def ccmpred(alignment: cl.Alignment, folder: Path) -> tuple[float, float, float]:
    """Its seconds, its final objective, and how many cores it kept busy."""
    (folder / "in.aln").write_text("\n".join(alignment.rows) + "\n")
    started, used = time.perf_counter(), os.times().children_user
    log = run("ccmpred", "-t", CORES, folder / "in.aln", folder / "out.mat")
    seconds = time.perf_counter() - started
    return seconds, float(re.search(r"Final fx = (\S+)", log)[1]), (os.times().children_user - used) / seconds


def couplings(folder: Path, more: list[Path]) -> Rows:
    families = [cl.read_alignment(cl.fetch(f"reference/{name}.aln")) for name in ("1atzA", "T0866")]
    by_length = sorted(
        (p.alignment for p in cl.read_corpus("psicov150") if len(p.alignment) >= 1_000), key=lambda a: a.length
    )
    families += [by_length[k * (len(by_length) - 1) // 4] for k in range(3)] + [by_length[20].subsample(100)]
    for alignment in (*families, *map(cl.read_alignment, more)):
        result = row("couplings", alignment, best_of(2, cl.couplings, alignment, "cpu"))
        if shutil.which("ccmpred"):
            codes = torch.tensor(alignment.codes)
            fit = fit_potts(x := OneHot(codes, weights := ccmpred_weights(codes)))
            ours = float(twins.objective(codes, weights, fit.fields, twins.dense_couplings(x, fit.couplings)))
            seconds, theirs, busy = ccmpred(alignment, folder)
            result |= {"peer": "CCMpred", "peer seconds": seconds, "peer's busy cores": busy}
            result["objective over the peer's"] = ours / theirs
        yield result
        if torch.cuda.is_available():
            yield row("couplings on the GPU", alignment, best_of(3, cl.couplings, alignment, "cuda"))


def conkit_meff(alignment: cl.Alignment) -> float:
    from conkit.core import Sequence, SequenceFile

    family = SequenceFile("family")
    for k, letters in enumerate(alignment.rows):
        family.add(Sequence(str(k), letters))
    return sum(family.get_weights(0.7))


def meff(folder: Path) -> Rows:
    peers = {"a NumPy loop": lambda a: (1 / twins.neighbours(a.codes, 0.7 * a.length)).sum()}
    if importlib.util.find_spec("conkit"):
        peers["ConKit"] = conkit_meff
    for alignment in (synthetic(1_000, 100), synthetic(5_000, 200)):
        times = {name: best_of(1, peer, alignment) for name, peer in peers.items()}
        fastest = min(times, key=times.get)
        yield row(
            "Meff",
            alignment,
            best_of(3, cl.meff, alignment, 0.7, "cpu"),
            peer=fastest,
            **{"peer seconds": times[fastest]},
        )


def reading(folder: Path) -> Rows:
    alignment, path, insertions = (
        synthetic(100_000, 300),
        folder / "deep.a3m",
        str.maketrans("", "", string.ascii_lowercase),
    )
    path.write_text(
        "".join(f">row{k} a protein\n{r[:99]}{'gs' * (k % 9)}{r[99:]}\n" for k, r in enumerate(alignment.rows))
    )
    peer = best_of(3, lambda: [str(record.seq).translate(insertions) for record in SeqIO.parse(path, "fasta")])
    yield row("reading A3M", alignment, best_of(3, cl.read_alignment, path), peer="Biopython", **{"peer seconds": peer})


def commands(folder: Path) -> Rows:
    yield row("contactlib --help", None, best_of(5, run, *CONTACTLIB, "--help"))
    yield row("import contactlib", None, best_of(5, run, sys.executable, "-c", "import contactlib"))
    path, native = cl.fetch("reference/T0866.a3m"), cl.fetch("casp12/T0866-D1.pdb")
    alignment = cl.read_alignment(path)
    result = row(
        "contactlib predict", alignment, best_of(2, run, *CONTACTLIB, "predict", path, "--native", native, "-o", folder)
    )
    yield result | (
        {"peer": "CCMpred", "peer seconds": ccmpred(alignment, folder)[0]} if shutil.which("ccmpred") else {}
    )


def measured(work: str, alignment: cl.Alignment, folder: Path) -> dict[str, object]:
    """A command as a whole process, with its peak memory as Linux reports it."""
    code = "import sys; from contactlib.cli.main import main; assert not main(sys.argv[1:])"
    code += "; print(open('/proc/self/status').read())"
    cl.write_alignment(alignment, folder / "big.a3m")
    started = time.perf_counter()
    log = run(sys.executable, "-c", code, *work.split(), folder / "big.a3m", *["-o", folder] * (work != "meff"))
    seconds = time.perf_counter() - started
    return row(f"contactlib {work}", alignment, seconds, GB=int(re.search(r"VmHWM:\s+(\d+)", log)[1]) / 1e6)


def memory(folder: Path) -> Rows:
    for command, n_rows, length in (
        ("meff", 50_000, 300),
        ("predict", 5_000, 300),
        ("predict", 50_000, 300),
        ("predict", 2_000, 100),
        ("predict", 2_000, 1_000),
        ("predict", 1_000_000, 100),
    ):
        yield measured(command, synthetic(n_rows, length), folder)


def language(folder: Path) -> Rows:
    for model, n_rows, length in (("esm-small", 1, 150), ("esm", 1, 150), ("esm", 2_000, 300), ("esm-small", 1, 1_200)):
        yield measured(f"predict --model {model}", synthetic(n_rows, length), folder)


def training(folder: Path) -> Rows:
    """A step of the default recipe, beside the same network on a padded batch in float32."""
    recipe, device, features = RECIPES["raptorx"], pick_device(), FeatureCache(folder)
    chains = [protein.middle(recipe.max_length) for protein in cl.read_corpus("validation")]
    minibatch, padded = (Minibatches(chains, recipe, features, None, pad)[0] for pad in (device.type != "cpu", True))
    trainer = Trainer(build_network(recipe.architecture), recipe, features, device)

    def plain_step() -> None:
        inputs, labels = padded.groups[0].inputs.to(device), Labels(*(x.to(device) for x in padded.groups[0].labels))
        trainer.network.zero_grad()
        loss = sum(negative_log_likelihood(trainer.network(inputs), labels, recipe.architecture.contact_bins))
        loss.backward()
        for optimizer in trainer.optimizers:
            optimizer.step()
        loss.item()

    ours, peer = best_of(5, trainer.step, minibatch), best_of(5, plain_step)
    yield row(
        f"training step in {trainer.dtype} on {device}", None, ours, peer="plain float32", **{"peer seconds": peer}
    )


def folding(folder: Path) -> Rows:
    alignment = next(p.alignment for p in cl.read_corpus("psicov150") if 150 <= p.alignment.length <= 152)
    yield row("fold, 200 models", alignment, best_of(1, cl.fold, cl.predict(alignment), 200))
    for device in ("cpu", "cuda") * torch.cuda.is_available():
        for n_models in (4, 20, 200):
            seconds = best_of(2, partial(cl.fold, device=device), cl.predict(alignment), n_models)
            yield row(f"fold on {device}, {n_models} models", alignment, seconds)
    cl.write_alignment(alignment, folder / "family.a3m")
    yield row(
        "contactlib predict --fold",
        alignment,
        best_of(1, run, *CONTACTLIB, "predict", folder / "family.a3m", "--fold", "-o", folder),
    )


def load(folder: Path) -> Rows:
    """With all cores but one taken by other processes: the default, beside one thread."""
    deep = [protein for protein in cl.read_corpus("psicov150") if len(protein.alignment) > 1_000]
    chains = sorted(deep, key=lambda protein: protein.alignment.length)
    jobs = []
    for alignment in (chains[5].alignment, chains[-3].alignment):
        jobs += [("predict", alignment, partial(cl.predict, alignment, device="cpu"))]
        jobs += [("fold", alignment, partial(cl.fold, cl.predict(alignment), device="cpu"))]
    jobs += [("predict with esm-small", alignment, partial(cl.predict, alignment, "esm-small", "cpu"))]
    train = partial(cl.train, chains[20:28], device="cpu", cache_dir=folder, progress=False)
    jobs += [("eight training steps", None, train)]
    with ExitStack() as stack:
        for _ in range(CORES - 1):
            stack.callback(stack.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"])).kill)
        for work, alignment, job in jobs:
            job()
            default = median_of(3, job)
            with torch_threads(1):
                alone = median_of(3, job)
            yield row(f"{work}, under load", alignment, default, peer="one thread", **{"peer seconds": alone})


def batches(folder: Path) -> Rows:
    """The 100 shortest families in one command, beside the same on one thread."""
    alignments = sorted((protein.alignment for protein in cl.read_corpus("psicov150")), key=lambda a: a.length)[:100]
    for alignment in alignments:
        cl.write_alignment(alignment, folder / f"{alignment.name}.a3m")
    for flags in ([], ["--fold"]):
        command = partial(run, *CONTACTLIB, "predict", *folder.glob("*.a3m"), *flags, "--device", "cpu", "-o")
        default = best_of(1, command, folder / f"default{len(flags)}")
        alone = best_of(1, partial(command, OMP_NUM_THREADS="1"), folder / f"alone{len(flags)}")
        size = f"100 families of {alignments[0].length}-{alignments[-1].length} residues"
        work = " ".join(["contactlib predict", *flags])
        yield row(work, None, default, input=size, peer="one thread", **{"peer seconds": alone})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--families", nargs="+", type=Path, default=[])
    arguments = parser.parse_args()
    parts = {"couplings": partial(couplings, more=arguments.families)}
    others = meff, reading, commands, memory, folding, language, training, load, batches
    parts |= {part.__name__: part for part in others}
    if unknown := set(arguments.parts) - parts.keys():
        sys.exit(f"Choose from {', '.join(parts)}, not {', '.join(unknown)}.")
    results = Path(__file__).with_suffix(".csv")
    for name in arguments.parts or parts:
        with tempfile.TemporaryDirectory() as scratch:
            table = pd.DataFrame(parts[name](Path(scratch))).assign(part=name, cores=CORES)
        if "peer seconds" in table:
            table["times faster"] = table["peer seconds"] / table.seconds
        print(table.drop(columns="part").round(3).to_string(index=False), flush=True)
        earlier = pd.read_csv(results).query("part != @name") if results.exists() else None
        pd.concat([earlier, table.round(3)]).to_csv(results, index=False)
