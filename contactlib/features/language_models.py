"""The protein language models that a network can read, and where their files come from."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from contactlib.types import ContactlibError, UnavailableError

NOT_BLIND = "ESM-2 learnt from sequences up to 2021, so on CASP12 and CASP13 it is not a blind prediction."
FILES = ("config.json", "vocab.txt", "model.safetensors")


class LanguageModel(NamedTuple):
    """One release of ESM-2."""

    revision: str  # of its Hugging Face repository
    heads: int  # of attention, in all layers together
    width: int  # of a residue's embedding
    megabytes: int


ESM_LARGE, ESM_SMALL = "facebook/esm2_t33_650M_UR50D", "facebook/esm2_t12_35M_UR50D"
LANGUAGE_MODELS = {
    ESM_LARGE: LanguageModel("08e4846e537177426273712802403f7ba8261b6c", 660, 1280, 2_610),
    ESM_SMALL: LanguageModel("6fbf070e65b0b7291e7bbcd451118c216cff79d8", 240, 480, 136),
}


def describe(name: str) -> LanguageModel:
    """One of `LANGUAGE_MODELS`."""
    if name not in LANGUAGE_MODELS:
        raise ContactlibError(f"unknown language model {name!r}: choose from {', '.join(LANGUAGE_MODELS)}")
    return LANGUAGE_MODELS[name]


def language_model_folder(name: str) -> Path:
    """A folder of that name in ``CONTACTLIB_DATA``, or else Hugging Face's cache, downloading on first use.

    Raises `UnavailableError` without the optional packages, or if the files are not to be had.
    """
    revision = describe(name).revision
    if find_spec("transformers") is None:
        raise UnavailableError("ESM-2 needs the esm extra (pip install transformers)")
    from huggingface_hub import hf_hub_download

    folder = name.partition("/")[2]
    if (data := os.environ.get("CONTACTLIB_DATA")) and Path(data, folder).is_dir():
        return Path(data, folder)
    try:
        paths = [hf_hub_download(name, file, revision=revision) for file in FILES]
    except Exception as error:  # the hub's client passes on the errors of whichever HTTP library it is built on
        raise UnavailableError(
            f"{folder} is not in CONTACTLIB_DATA and could not be downloaded from Hugging Face ({type(error).__name__})"
        ) from error
    return Path(paths[0]).parent
