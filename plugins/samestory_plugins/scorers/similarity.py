"""How alike two articles are in meaning, words, names and numbers."""

from typing import ClassVar

import numpy as np
from scipy.sparse import csr_array

from samestory.arrays import Floats, Ints
from samestory.features import ArticleTable, row_products
from samestory.plugins.scorer import Scorer

# How much more alike a story's reports are within a language than across, in SemEval-2022 task 8.
_LOST_IN_GLOSSING = 1.7


def cosines(unit_rows: Floats | csr_array, left: Ints, right: Ints) -> Floats:
    return row_products(unit_rows, left, right).clip(0, 1)


class Embedding(Scorer):
    """Cosine of the embeddings of headline and lead."""

    name = "embedding"
    reads_neighbors = False

    def score(self, articles: ArticleTable, left: Ints, right: Ints) -> Floats:
        return cosines(articles.embeddings, left, right)


class _TermCosine(Scorer):
    terms: ClassVar[str]
    reads_neighbors = False
    needs_one_language = True

    def score(self, articles: ArticleTable, left: Ints, right: Ints) -> Floats:
        matrix = articles.unit_terms(self.terms)
        empty = np.diff(matrix.indptr) == 0
        return np.ma.masked_array(cosines(matrix, left, right), empty[left] | empty[right])


class Lexical(_TermCosine):
    """TF-IDF cosine of the words in the whole text."""

    name, terms = "lexical", "words"


class LeadWords(_TermCosine):
    """TF-IDF cosine of the words in headline and lead."""

    name, terms = "lead-words", "lead"


class TitleWords(_TermCosine):
    """TF-IDF cosine of the words in the headline."""

    name, terms = "title-words", "headline"


class Spelling(_TermCosine):
    """TF-IDF cosine of the character 4-grams in headline and lead."""

    name, terms = "spelling", "grams"


class Glosses(_TermCosine):
    """TF-IDF cosine of the opening's words, each put into English."""

    name, terms = "glosses", "glosses"
    needs_one_language = False

    def score(self, articles: ArticleTable, left: Ints, right: Ints) -> Floats:
        scale = np.where(articles.differ("language", left, right), _LOST_IN_GLOSSING, 1)
        return np.ma.minimum(super().score(articles, left, right) * scale, 1)


class Entities(_TermCosine):
    """TF-IDF cosine of the people, organisations and places named."""

    name, terms = "entities", "entities"


class Numbers(_TermCosine):
    """TF-IDF cosine of the numbers in headline and lead. If both have some, 0 is a conflict."""

    name, terms = "numbers", "numbers"
    needs_one_language = False


class Days(_TermCosine):
    """TF-IDF cosine of the weekdays that the openings name, and of the dates that those mean."""

    name, terms = "days", "days"
    needs_one_language = False


class EntityJaccard(Scorer):
    """The share of the two articles' entities that both name."""

    name = "entity-jaccard"
    reads_neighbors = False
    needs_one_language = True

    def score(self, articles: ArticleTable, left: Ints, right: Ints) -> Floats:
        named = present(articles, "entities")
        sizes, shared = np.diff(named.indptr), row_products(named, left, right)
        return shared / np.maximum(sizes[left] + sizes[right] - shared, 1)


def present(articles: ArticleTable, kind: str) -> csr_array:
    """A 1 for each term that an article has."""
    return (articles.terms(kind) > 0).astype(np.float32)


SCORERS: list[type[Scorer]] = [
    Embedding, Lexical, LeadWords, TitleWords, Spelling, Glosses, Entities, Numbers, Days,
    EntityJaccard,
]  # fmt: skip
