"""What the index keeps of an article: raw counts, so that weights can follow the corpus."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from samestory.arrays import Floats
from samestory.v1.features_pb2 import ArticleFeatures
from samestory_enricher.terms import TERM, Terms

# Names a vector space together with the model. Raise it when records or terms change meaning.
FORMAT = 5
# Far beyond any real date, so that one range filter finds the articles without one.
UNDATED = -(10**12)


@dataclass(frozen=True)
class Record:
    features: ArticleFeatures
    """Without `terms`."""
    terms: Terms

    @property
    def embedding(self) -> Floats:
        return np.frombuffer(self.features.embedding, dtype="<f4")

    @property
    def seconds(self) -> int:
        dated = self.features.HasField("publish_time")
        return self.features.publish_time.seconds if dated else UNDATED

    def packed(self) -> tuple[bytes, bytes]:
        return self.features.SerializeToString(), self.terms.rows.tobytes()

    @classmethod
    def unpacked(cls, features: bytes, terms: bytes) -> Self:
        return cls(ArticleFeatures.FromString(features), Terms(np.frombuffer(terms, TERM)))
