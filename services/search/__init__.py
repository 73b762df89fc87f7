"""Words, passages and embedders: what tailor and recall search with."""

import os

# ONNX Runtime reports to its maker unless it is told not to before its first import.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
