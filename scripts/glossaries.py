"""Distil the enricher's glossaries from a multilingual model: each common word's English.

Each word is embedded alone and given the nearest English word. It takes about half an hour.
"""

import numpy as np
from sentence_transformers import SentenceTransformer
from sklearn.preprocessing import normalize

from samestory_enricher.vocabulary import GLOSSARIES, NO_GLOSS, frequencies

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# Those that the model was trained on and wordfreq has a list of.
LANGUAGES = (
    "ar bg ca cs da de el es fa fi fr he hi hu id it ja ko lt lv mk ms nb nl pl pt ro ru sh sk sl "
    "sv tr uk ur vi zh"
)
WORDS = 30_000
# The model puts all words that it does not know near each other, but not as near as this.
LEAST_COSINE = 0.6
# Of two English words that fit about equally, the commoner is likelier to be in an article.
PER_DECADE = 0.02


def embedded(model: SentenceTransformer, language: str) -> np.ndarray:
    """(words, dimensions), without what the language's words share."""
    words = list(frequencies(language))[:WORDS]
    vectors = model.encode(words, batch_size=512, normalize_embeddings=True)
    return vectors - vectors.mean(axis=0)


def main() -> None:
    model = SentenceTransformer(MODEL, device="cpu")
    english = embedded(model, "en")
    spread, axes = np.linalg.eigh(english.T @ english)
    half_whitening = axes * (spread / spread.max() + 1e-3) ** -0.25
    targets = normalize(english @ half_whitening)
    listed = list(frequencies("en").items())[:WORDS]
    favour = np.array(
        [PER_DECADE * np.log10(share) if word.isalpha() else -9 for word, share in listed], "f4"
    )
    glossaries = {}
    for language in LANGUAGES.split():
        vectors = normalize(embedded(model, language) @ half_whitening)
        best = np.concatenate(
            [(part @ targets.T + favour).argmax(axis=1) for part in np.array_split(vectors, 30)]
        )
        near = (vectors * targets[best]).sum(axis=1) > LEAST_COSINE
        glossaries[language] = np.where(near, best, NO_GLOSS).astype(np.int16)
    np.savez_compressed(GLOSSARIES, **glossaries)


if __name__ == "__main__":
    main()
