"""The published recipe around a density algorithm, with class-based TF-IDF (Grootendorst 2022)."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array
from stopwordsiso import stopwords

from samestory.arrays import Floats, Ints
from samestory.plugins.algorithm import NOISE, Algorithm
from samestory.settings.topics import TopicSettings
from samestory_clusterer.topics.communities import partition
from samestory_clusterer.topics.labels import LABEL_PHRASES
from samestory_clusterer.topics.phrases import MAX_PHRASES, Keywords
from samestory_clusterer.topics.vectors import compact, grouping

TEXT_CHARS = 10_000


class Recipe:
    """Topics are compared and described by their 2- and 3-grams."""

    def __init__(self, texts: Sequence[str], settings: TopicSettings) -> None:
        from sklearn.feature_extraction.text import CountVectorizer

        self._settings = settings
        split = CountVectorizer().build_analyzer()
        stops = split(" ".join([*stopwords(["de", "en"]), *settings.stop_words]))
        counter = CountVectorizer(
            ngram_range=(2, 3), stop_words=stops, token_pattern=r"\b\w{2,32}\b", dtype=np.float32
        )
        try:
            self._counts = csr_array(counter.fit_transform(texts))
            self._grams = counter.get_feature_names_out()
        except ValueError:  # No text has two words in a row that count.
            self._counts, self._grams = csr_array((len(texts), 1)), np.array([""])

    def find(self, rows: Floats, algorithm: Algorithm, detail: int) -> Ints:
        """Return each article's topic, or NOISE."""
        rounds = round(self._settings.merge_rounds / 2.0**detail)
        labels = self.merge_smallest(compact(partition(rows, algorithm)), rounds)
        outliers = labels == NOISE
        if outliers.all() or outliers.sum() < 2:
            return labels
        found, old = compact(partition(rows[outliers], algorithm)), labels.max() + 1
        labels[outliers] = np.where(found == NOISE, NOISE, old + found)
        return self.join_new(labels, old)

    def merge_smallest(self, labels: Ints, rounds: int) -> Ints:
        """Merge the smallest topic into its most similar one, `rounds` times or down to two."""
        for _ in range(min(rounds, labels.max() - 1)):
            smallest = np.bincount(labels[labels != NOISE]).argmin()
            cosines = _cosines(self._weights(labels))[smallest]
            cosines[smallest] = -1
            labels = compact(np.where(labels == smallest, cosines.argmax(), labels))
        return labels

    def join_new(self, labels: Ints, old: int) -> Ints:
        """Let each topic from `old` up join the older one whose top phrases are like its own."""
        cosines = _cosines(_heaviest(self._weights(labels)))[old:, :old]
        for new, row in enumerate(cosines, old):
            if row.max() > self._settings.join_above:
                labels = np.where(labels == new, row.argmax(), labels)
        return compact(labels)

    def keywords(self, labels: Ints) -> list[Keywords]:
        found = []
        for row in _heaviest(self._weights(labels)):
            order = np.argsort(-row.data, kind="stable")
            phrases = [(str(self._grams[row.indices[one]]), float(row.data[one])) for one in order]
            found.append(Keywords(", ".join(text for text, _ in phrases[:LABEL_PHRASES]), phrases))
        return found

    def _weights(self, labels: Ints) -> csr_array:
        """(topics, grams): share of the topic, times log(1 + mean topic length / all uses)."""
        counts = grouping(labels) @ self._counts
        lengths = counts.sum(axis=1)
        rarity = np.log1p(lengths.sum() / max(len(lengths), 1) / counts.sum(axis=0).clip(1))
        return csr_array(counts * rarity / lengths.clip(1)[:, None])


def _cosines(weights: csr_array) -> Floats:
    products = (weights @ weights.T).toarray()
    lengths = np.sqrt(products.diagonal()).clip(1e-12)
    return products / lengths / lengths[:, None]


def _heaviest(weights: csr_array) -> csr_array:
    for start, end in pairwise(weights.indptr):
        row = weights.data[start:end]
        row[np.argsort(-row, kind="stable")[MAX_PHRASES:]] = 0
    weights.eliminate_zeros()
    return weights
