"""ESM-2, frozen: what it makes of one sequence, as attention maps and embeddings."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import SafetensorError
from torch import Tensor

from contactlib.devices import Device, check_memory, fast_dtype, pick_device, within_memory
from contactlib.features.language_models import ESM_SMALL, describe, language_model_folder
from contactlib.threads import torch_threads
from contactlib.types import Alignment, ContactlibError

WINDOW = 1_022  # the most residues that ESM-2 was trained on at once


class Reading(NamedTuple):
    """What ESM-2 gives for a sequence. Pairs that share no window are 0 throughout."""

    embedding: Tensor  # (width, L) of the last layer
    attention: Tensor  # (maps, L, L) the square root of each head's symmetrised map, or mixtures of those
    contacts: Tensor  # (L, L) the logits of ESM-2's own contact head
    seen: Tensor  # (L, L) whether the pair shares a window


@lru_cache(maxsize=1)
def load_esm(name: str, device: torch.device) -> tuple[Any, Any]:
    """The tokenizer and the masked language model."""
    folder, dtype = language_model_folder(name), fast_dtype(device)
    check_memory(describe(name).megabytes * 1e6 * dtype.itemsize / 4, name, device)
    from transformers import EsmForMaskedLM, EsmTokenizer
    from transformers.utils import logging

    with ExitStack() as stack:
        if logging.is_progress_bar_enabled():
            stack.callback(logging.enable_progress_bar)
            logging.disable_progress_bar()
        try:
            model: Any = EsmForMaskedLM.from_pretrained(
                folder, attn_implementation="eager", dtype=dtype, use_safetensors=True
            )
            tokenizer = EsmTokenizer(str(folder / "vocab.txt"))
        except (OSError, SafetensorError, ValueError) as error:
            raise ContactlibError(
                f"{folder}: a file is damaged or missing: delete the folder to download it"
            ) from error
    return tokenizer, model.to(device).eval().requires_grad_(False)


def windows(length: int, size: int = WINDOW) -> list[slice]:
    """As few runs of ``size`` residues as cover the chain while each overlaps the next by half or more."""
    count = 1 + max(0, -(-(length - size) // (size // 2)))
    return [slice(start, start + size) for start in np.linspace(0, max(length - size, 0), count).round().astype(int)]


@within_memory()
@torch_threads()
@torch.no_grad()
def read_sequence(
    sequence: str, name: str = ESM_SMALL, mixtures: Tensor | None = None, device: Device = "auto", window: int = WINDOW
) -> Reading:
    """Run ESM-2, averaging over `windows`.

    Parameters
    ----------
    mixtures
        (maps, heads) weights. Given these, the heads' hundreds of maps never exist together.
    """
    where, length = pick_device(device), len(sequence)
    tokenizer, model = load_esm(name, where)
    maps = describe(name).heads if mixtures is None else len(mixtures)
    check_memory(4 * (maps * length**2 + (maps + 120) * min(length, window) ** 2), f"ESM-2's {maps} maps", where)
    embedding, times = torch.zeros(describe(name).width, length, device=where), torch.zeros(length, length)
    pairs = torch.zeros(1 + maps, length, length, device=where)  # the contact logits come first
    for part in windows(length, window):
        tokens = tokenizer(" ".join(sequence[part]), return_tensors="pt").input_ids.to(where)
        visit = partial(_add_layer, pairs[:, part, part], model.esm.contact_head.regression.weight[0].float(), mixtures)
        embedding[:, part] += _embed(model.esm, tokens, visit)
        times[part, part] += 1
    times = times.to(where)
    pairs /= times.clamp(min=1)
    logits = (pairs[0] + model.esm.contact_head.regression.bias.float()) * (times > 0)
    return Reading(embedding / times.diagonal(), pairs[1:], logits, times > 0)


def contact_head(sequence: str, name: str = ESM_SMALL, device: Device = "auto") -> NDArray[np.float32]:
    """(L, L) ESM-2's own contact probabilities: a logistic regression on its attention maps."""
    query = Alignment.from_sequence(sequence).query
    reading = read_sequence(query, name, torch.zeros(0, describe(name).heads), device)
    return (reading.contacts.sigmoid() * reading.seen).cpu().numpy()


def _embed(esm: Any, tokens: Tensor, visit: Callable[[int, Tensor], None]) -> Tensor:
    """The embedding. On the way, ``visit`` is shown each layer's attention, without the start and end tokens."""
    with ExitStack() as hooks:
        for k, layer in enumerate(esm.encoder.layer):
            hooks.enter_context(
                layer.attention.self.register_forward_hook(lambda _, __, out, k=k: visit(k, out[1][0, :, 1:-1, 1:-1]))
            )
        return esm(tokens, attention_mask=torch.ones_like(tokens)).last_hidden_state[0, 1:-1].T.float()


def _add_layer(pairs: Tensor, regression: Tensor, mixtures: Tensor | None, layer: int, attention: Tensor) -> None:
    maps = attention.float() + attention.mT  # (H, n, n)
    heads = slice(layer * len(maps), (layer + 1) * len(maps))
    sums, weights = maps.sum(2), regression[heads]
    average_products = (sums * (weights / sums.sum(1).clamp(min=1e-12))[:, None]).T @ sums
    pairs[0] += torch.tensordot(weights, maps, 1) - average_products
    if mixtures is None:
        pairs[1:][heads] += maps.sqrt_()
    else:
        pairs[1:] += torch.tensordot(mixtures[:, heads].to(maps.device), maps.sqrt_(), 1)
