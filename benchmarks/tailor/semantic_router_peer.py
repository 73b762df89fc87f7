"""Runs semantic-router on tailor's encoder: the same weights, one thread, no padding.

This runs in the peer's own environment, whose older `tokenizers` rules out importing ours.
"""

import json
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from semantic_router import IndexedRouter, Route
from semantic_router.encoders import DenseEncoder
from tokenizers import Tokenizer

request = json.loads(Path(sys.argv[1]).read_text())
tokenizer = Tokenizer.from_file(request["tokenizer"])
tokenizer.no_padding()
tokenizer.enable_truncation(512)
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = options.inter_op_num_threads = 1
session = onnxruntime.InferenceSession(request["weights"], options)


def encode(text: str) -> list[float]:
    ids = np.array([tokenizer.encode(text).ids])
    feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
    vector = session.run(None, feed)[0][0].sum(axis=0)
    return (vector / np.linalg.norm(vector)).tolist()


class SameEncoder(DenseEncoder):
    def __call__(self, docs: list[str]) -> list[list[float]]:
        return [encode(text) for text in docs]


def run(utterances: dict[str, list[str]]) -> list[dict[str, Any]]:
    """Each message's five best routes, with no threshold, and how long that took."""
    routes = [Route(name=name, utterances=texts) for name, texts in utterances.items()]
    router = IndexedRouter(SameEncoder(name="same"), routes, **request["options"])
    answers = []
    for message in request["messages"]:
        started, cpu_before = time.perf_counter(), time.process_time()
        choices = router(message, limit=5)
        took = {"seconds": time.perf_counter() - started, "cpu": time.process_time() - cpu_before}
        score = float(choices[0].confidence)
        answers.append({"tools": [c.name for c in choices], "score": score, **took})
    return answers


Path(sys.argv[2]).write_text(json.dumps([run(routes) for routes in request["routers"]]))
