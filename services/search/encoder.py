"""Finds an ONNX sentence encoder's files, and runs it. Everything here blocks."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnxruntime
import structlog
from tokenizers import Tokenizer, Truncation

from trueloom.search.embedder import Vectors, unit_length

_log = structlog.get_logger()

_TOKENIZER = "tokenizer.json"
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
# All the positions that a BERT has. Longer texts are split first: see `passages`.
_MAX_TOKENS = 512
# Stored vectors compare only with those of the same weights, and a branch can move.
_REVISIONS = {"Xenova/all-MiniLM-L6-v2": "751bff37182d3f1213fa05d7196b954e230abad9"}


@dataclass(frozen=True, slots=True)
class ModelFiles:
    tokenizer: Path
    weights: Path

    def digest(self) -> str:
        with self.weights.open("rb") as weights:
            return hashlib.file_digest(weights, "sha256").hexdigest()[:16]


def files_in(folder: Path) -> ModelFiles:
    weights = next((folder / name for name in _WEIGHTS if (folder / name).is_file()), None)
    if weights is None or not (folder / _TOKENIZER).is_file():
        raise FileNotFoundError(f"{folder} must hold {_TOKENIZER} and one of {', '.join(_WEIGHTS)}")
    return ModelFiles(folder / _TOKENIZER, weights)


def files_named(model: str) -> ModelFiles:
    """The files of `NAME` or `NAME@REVISION` on Hugging Face, from the cache if it has them."""
    try:
        return _from_hub(model, cached_only=True)
    except FileNotFoundError:
        _log.info("fetching the embedder's model from Hugging Face, once", model=model)
        return _from_hub(model, cached_only=False)


def _from_hub(model: str, *, cached_only: bool) -> ModelFiles:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError

    repository, _, given = model.partition("@")
    revision = given or _REVISIONS.get(repository)

    def fetch(name: str) -> Path:
        path = hf_hub_download(repository, name, revision=revision, local_files_only=cached_only)
        return Path(path)

    tokenizer = fetch(_TOKENIZER)
    for name in _WEIGHTS:
        try:
            return ModelFiles(tokenizer, fetch(name))
        except EntryNotFoundError:
            continue
    raise FileNotFoundError(f"could not fetch any of {', '.join(_WEIGHTS)} from {model}")


class Encoder:
    """A mean-pooled sentence encoder. Threads may share one."""

    def __init__(self, files: ModelFiles) -> None:
        tokenizer = Tokenizer.from_file(str(files.tokenizer))
        # MiniLM's tokenizer.json pads and cuts at 128 tokens, which is slow and hides the rest.
        tokenizer.padding = None
        tokenizer.truncation = Truncation(max_length=_MAX_TOKENS)
        self._tokenizer = tokenizer.compile()
        # The runtime's own pool would size itself to the host, not the pod, and spin while idle.
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(
            str(files.weights), options, providers=["CPUExecutionProvider"]
        )
        self._inputs = [declared.name for declared in self._session.get_inputs()]

    def encode(self, text: str) -> Vectors:
        """One text a run: int8 scales are set per run, so a batch would shift its own vectors."""
        encodable = text.encode(errors="replace").decode()
        ids = np.array([self._tokenizer.encode(encodable).ids], dtype=np.int64)
        feed = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        output = self._session.run(None, {name: feed[name] for name in self._inputs})[0][0]
        return unit_length(output.sum(axis=0) if output.ndim == 2 else output)
