"""Writes reference.json: the token ids and embeddings that sentence-transformers gives.

Usage: python reference.py MODEL_FOLDER > reference.json
"""

import json
import sys

from sentence_transformers import SentenceTransformer

TEXTS: list[str] = [
    "The cat sat on the mat.",
    "A kitten is resting on a rug",
    "Interest rates rose by 0.25% in March, the bank's third rise since 2021.",
    "",
    "Déjà vu: naïve CAFÉ owners — “İstanbul”, Straße, ΟΔΥΣΣΕΥΣ…",
    "東京タワー 한국어 привет 🙂 a\u200bb\x00c\td\u00a0e",
    'fn main() { println!("[SEP] x[MASK]"); } // ' + "z" * 101,
    "Spectrograms of unpronounceable antidisestablishmentarianism. " * 20,
]


def main(folder: str) -> None:
    model = SentenceTransformer(folder, device="cpu")
    rows: list[str] = []
    for text in TEXTS:
        ids: list[int] = model.tokenizer(text, truncation=True)["input_ids"]
        embedding: list[float] = [round(x, 5) for x in model.encode(text).tolist()]
        row = {"text": text, "ids": ids, "embedding": embedding}
        rows.append(json.dumps(row, separators=(",", ":")))
    print("[\n" + ",\n".join(rows) + "\n]")


if __name__ == "__main__":
    main(sys.argv[1])
