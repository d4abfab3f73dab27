"""Text to vectors, by a frozen pretrained encoder. torch is imported only when there is text to read."""

import os
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from engine.arrays import Floats, slices
from engine.errors import LacunaError
from engine.graph.catalog import Catalog
from engine.progress import announce, track
from engine.text.words import is_english
from engine.workspace.files import digest_of, write_file

if TYPE_CHECKING:
    from engine.device import Device

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
LARGE_ENGLISH = "sentence-transformers/all-mpnet-base-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
LARGE = "large"
CACHE_VERSION = 1
MODEL_FILES = ["config.json", "model.safetensors", "tokenizer*.json", "vocab.*", "merges.txt"]


class EncoderUnavailable(LacunaError):
    pass


def named_encoder() -> str:
    """The one that whoever runs Lacuna has chosen, if any."""
    return os.environ.get("LACUNA_ENCODER", "")


def default_encoder(*catalogs: Catalog) -> str:
    return named_encoder() or (ENGLISH if all(map(is_english, catalogs)) else MULTILINGUAL)


def own_encoders() -> tuple[str, ...]:
    """Those that Lacuna chooses by itself, or that whoever runs it has named."""
    return ENGLISH, LARGE_ENGLISH, MULTILINGUAL, named_encoder() or ENGLISH


def chosen_encoder(setting: str, catalog: Catalog) -> str:
    """The setting is a Hugging Face name, a folder, empty for the default, or `large` for a larger one of English."""
    if setting not in ("", LARGE):
        return setting
    return LARGE_ENGLISH if (name := default_encoder(catalog)) == ENGLISH and setting else name


def encoder_folder(name: str) -> Path:
    """A local folder as it is. A Hugging Face model is downloaded once, and then needs no network."""
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    if Path(name).is_dir():
        return Path(name)
    try:
        cached = [try_to_load_from_cache(name, file) for file in ("config.json", "model.safetensors", "tokenizer.json")]
        if all(isinstance(path, str) for path in cached):
            return Path(str(cached[0])).parent
        announce(f"Downloading {name}")
        return Path(snapshot_download(name, allow_patterns=MODEL_FILES))
    except Exception as error:  # the hub's client raises many unrelated types
        raise EncoderUnavailable(
            f"The text encoder {name} could not be downloaded. Check the network and the name, "
            "or set LACUNA_ENCODER to a folder that holds it."
        ) from error


def load_encoder(name: str) -> tuple[Any, Any]:
    """A tokenizer and a fresh copy of the model. A model's own code is never run."""
    folder = encoder_folder(name)
    from transformers import AutoModel, AutoTokenizer, logging

    logging.disable_progress_bar()
    logging.set_verbosity_error()  # it would list the unused weights of a language-model head
    try:
        tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        return tokenizer, AutoModel.from_pretrained(
            folder, trust_remote_code=False, use_safetensors=True, dtype="float32", attn_implementation="eager"
        )
    except (OSError, ValueError) as error:
        raise EncoderUnavailable(f"{name} is not a whole encoder with safetensors weights. Choose another.") from error


def placed(model: Any, device: "Device") -> Any:
    """A transformers model on its device. On a CPU, fused attention is several times slower for short sequences."""
    model.set_attn_implementation("eager" if device.where.type == "cpu" else "sdpa")
    return model.to(device.where)


@lru_cache(maxsize=1)
def _frozen_encoder(name: str, device: "Device") -> tuple[Any, Any]:
    import torch

    tokenizer, model = load_encoder(name)
    return tokenizer, placed(model, device).to(torch.bfloat16 if device.bfloat16 else torch.float32)


def encode_once(texts: Sequence[str], name: str, max_tokens: int, cache: Path, read_only: bool = False) -> Floats:
    """`encode` in half precision, kept in `cache` for the next time."""
    path = cache / f"texts-{CACHE_VERSION}-{digest_of([name, max_tokens, texts])}.npy"
    if path.exists():
        return np.load(path)
    vectors = encode(texts, name, max_tokens).astype(np.float16)
    if not read_only:
        write_file(path, lambda file: np.save(file, vectors))
    return vectors


def encode(texts: Sequence[str], name: str, max_tokens: int) -> Floats:
    """A unit vector for each text: the mean of its tokens' vectors."""
    encoder_folder(name)  # fails before the slow imports, if it must
    import torch

    from engine.device import choose_device

    device = choose_device()
    tokenizer, model = _frozen_encoder(name, device)
    tokens = tokenizer(list(texts), truncation=True, max_length=max_tokens)["input_ids"]
    by_length = np.argsort([len(row) for row in tokens], kind="stable")
    batches = [by_length[part] for part in slices(len(texts), 64)]
    vectors = np.empty((len(texts), model.config.hidden_size), np.float32)
    with torch.inference_mode():
        for index in track(np.random.default_rng(0).permutation(len(batches)).tolist(), "Reading the text"):
            rows = batches[index]  # in mixed order, so that the time left is judged well
            inputs = tokenizer.pad({"input_ids": [tokens[row] for row in rows]}, return_tensors="pt").to(device.where)
            summed = (model(**inputs).last_hidden_state.float() * inputs["attention_mask"][..., None]).sum(1)
            vectors[rows] = torch.nn.functional.normalize(summed).cpu().numpy()
    return vectors
