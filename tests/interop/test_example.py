"""The MiniLM example. It downloads its network, so it runs only with the `examples` extra."""

import runpy
from pathlib import Path

import numpy as np
import pytest

import onnx_array as xp

pytest.importorskip("huggingface_hub")
pytest.importorskip("tokenizers")

EXAMPLE = Path(__file__).parents[2] / "examples" / "sentence_embeddings.py"


def test_the_exported_embedder_ignores_padding_and_finds_the_paraphrase(tmp_path):
    example = runpy.run_path(str(EXAMPLE))
    example["main"](tmp_path / "embedder.onnx")
    embed, sentences = xp.load(tmp_path / "embedder.onnx"), example["SENTENCES"]
    vectors = embed(*example["tokenize"](sentences))
    np.testing.assert_allclose(embed(*example["tokenize"](sentences[:1])), vectors[:1], atol=1e-5)
    itself, paraphrase, unrelated = vectors @ vectors[0]
    assert itself == pytest.approx(1, abs=1e-5)
    assert paraphrase > 0.5 > 0.1 > unrelated
