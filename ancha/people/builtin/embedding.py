"""The sentence embedding model, loaded on first need."""

from functools import lru_cache
from typing import Any

from ancha.people.builtin import inference
from ancha.people.builtin.models import Pretrained

_LONGEST_INPUT = 256  # tokens


def similarity(first: str, second: str, /) -> float:
    """How close two texts are in meaning, from about 0 to 1. Raises `NoModel`."""
    # Rounding hides the last digits, in which processors differ.
    return round(float(_embed(first) @ _embed(second)), 3)


def model_problem() -> str | None:
    """Loads both of the judge's models, and says why one cannot be had, if so."""
    return MODEL.problem() or inference.MODEL.problem()


def _load(vocabulary: str, weights: str) -> tuple[Any, Any]:
    import onnxruntime  # type: ignore[import-untyped]
    from tokenizers import Tokenizer

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    tokenizer = Tokenizer.from_file(vocabulary)
    tokenizer.no_padding()
    tokenizer.enable_truncation(_LONGEST_INPUT)
    return tokenizer, onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])


# The quantised weights give other results on other processors.
MODEL = Pretrained(
    "Xenova/all-MiniLM-L6-v2",
    "751bff37182d3f1213fa05d7196b954e230abad9",
    ("tokenizer.json", "onnx/model.onnx"),
    _load,
)


@lru_cache(maxsize=8192)
def _embed(text: str) -> Any:
    """A unit vector."""
    tokenizer, session = MODEL.get()
    import numpy

    # One text at a time: padding in a batch would make a result depend on its neighbours.
    ids = numpy.array([tokenizer.encode(text.encode(errors="replace").decode()).ids], dtype=numpy.int64)
    inputs = {
        "input_ids": ids,
        "attention_mask": numpy.ones_like(ids),
        "token_type_ids": numpy.zeros_like(ids),
    }
    vector = session.run(None, inputs)[0][0].sum(axis=0)
    return vector / numpy.linalg.norm(vector)
