"""Runs in mem0's own environment: stores the notes with no language model, and times searches."""

import json
import os
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

os.environ["MEM0_TELEMETRY"] = "False"
os.environ["MEM0_DIR"] = tempfile.mkdtemp(dir=".")

import numpy as np
import onnxruntime
from fastembed import SparseTextEmbedding
from mem0 import Memory
from tokenizers import Tokenizer

HOME = os.environ["MEM0_DIR"]


class SameEmbedder:
    """Trueloom's model files, run the way that Trueloom runs them."""

    def __init__(self, tokenizer: str, weights: str) -> None:
        self._tokenizer = Tokenizer.from_file(tokenizer)
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(512)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(weights, options)

    def embed(self, text: str, memory_action: str | None = None) -> list[float]:
        ids = np.array([self._tokenizer.encode(text).ids], dtype=np.int64)
        feed = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        vector = self._session.run(None, feed)[0][0].sum(axis=0)
        return (vector / np.linalg.norm(vector)).tolist()


def run(request: dict[str, Any]) -> dict[str, Any]:
    # Both clients are built at start, and neither is ever called.
    unused = {"provider": "openai", "config": {"api_key": "unused"}}
    store = {"path": f"{HOME}/qdrant", "embedding_model_dims": 384}
    memory = Memory.from_config(
        {"llm": unused, "embedder": unused, "vector_store": {"provider": "qdrant", "config": store}}
    )
    memory.embedding_model = SameEmbedder(request["tokenizer"], request["weights"])
    # Its keyword model is only a list of stop words. Given ours, it needs no download.
    Path(HOME, "english.txt").write_text("\n".join(request["stop_words"]))
    memory.vector_store._bm25_encoder = SparseTextEmbedding("Qdrant/bm25", specific_model_path=HOME)
    for note in request["notes"]:
        text = f"{note['speaker']}: {note['text']}"
        memory.add(text, user_id=note["space"], metadata={"source": note["id"]}, infer=False)
    found, seconds = [], []
    for question in request["questions"]:
        started = time.perf_counter()
        hits = memory.search(question["question"], top_k=10, filters={"user_id": question["space"]})
        seconds.append(time.perf_counter() - started)
        found.append([hit["metadata"]["source"] for hit in hits["results"]])
    return {"found": found, "seconds": seconds}


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(json.dumps(run(json.loads(Path(sys.argv[1]).read_text()))))
