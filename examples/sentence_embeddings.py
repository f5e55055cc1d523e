"""Wrap somebody's network in array code, and export the whole as one model.

The network is Xenova/all-MiniLM-L6-v2 (90 MB), which gives a vector for each token. Masked mean
pooling and normalisation, written below, turn those into a vector for each sentence.

    pip install ".[examples]"
    python examples/sentence_embeddings.py [embedder.onnx]
"""

import sys

import numpy as np
import onnxruntime as ort
from huggingface_hub import hf_hub_download
from tokenizers import Padding, Tokenizer

import onnx_array as xp

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
SENTENCES = [
    "A cat sleeps on the sofa.",
    "The kitten is taking a nap on the couch in the living room.",
    "Interest rates rose again.",
]


def tokenize(sentences):
    tokenizer = Tokenizer.from_file(hf_hub_download(REPOSITORY, "tokenizer.json")).compile()
    encodings = tokenizer.encode_batch(sentences, padding=Padding())
    ids = np.array([each.ids for each in encodings], np.int64)
    return ids, np.array([each.attention_mask for each in encodings], np.int64)


def main(path="embedder.onnx"):
    network = xp.load(hf_hub_download(REPOSITORY, "onnx/model.onnx"))

    def embed(input_ids, attention_mask):
        tokens = network(input_ids, attention_mask, token_type_ids=xp.zeros_like(input_ids))
        mask = xp.astype(attention_mask, tokens.dtype)[..., None]
        pooled = xp.sum(tokens * mask, axis=1) / xp.maximum(xp.sum(mask, axis=1), 1)
        return pooled / xp.linalg.vector_norm(pooled, axis=1, keepdims=True)

    ids, mask = tokenize(SENTENCES)
    debugged = np.asarray(embed(xp.asarray(ids), xp.asarray(mask)))

    inputs = [xp.placeholder(("batch", "tokens"), xp.int64) for _ in range(2)]
    xp.save(xp.export(embed, *inputs, output_names=["embedding"]), path)
    session = ort.InferenceSession(path)
    (shipped,) = session.run(None, {"input_ids": ids, "attention_mask": mask})
    np.testing.assert_allclose(shipped, debugged, atol=1e-5)

    print(f"{path}: {xp.load(path)}, of shape {session.get_outputs()[0].shape}")
    for sentence, similarity in zip(SENTENCES, shipped @ shipped[0], strict=True):
        print(f"{similarity:6.3f}  {sentence}")


if __name__ == "__main__":
    main(*sys.argv[1:])
