"""How many indexed articles hold each term, and the TF-IDF weights that follow."""

from collections.abc import Iterable

import numpy as np

from samestory.arrays import Floats
from samestory.features import TERM_SPACE
from samestory_enricher.record import Record
from samestory_enricher.terms import Terms

# The prior counts as this many articles. More keeps the names of one big event heavy in a small
# corpus; fewer lets the corpus discount its own boilerplate sooner.
_PRIOR_ARTICLES = 1000


class TermStatistics:
    def __init__(self) -> None:
        self.articles = 0.0
        self._holding = np.zeros(TERM_SPACE, dtype=np.float32)

    def count(self, records: Iterable[Record], times: float = 1) -> None:
        """Add records, or with a negative `times` take them away."""
        for record in records:
            self.articles += times
            # A hash that occurs twice, as the lead's words do, is still changed once.
            self._holding[record.terms.hashes] += times

    def weights(self, terms: Terms) -> Floats:
        """One for each row of the terms."""
        seen = np.maximum(self._holding.take(terms.hashes), 1)
        holding = seen + _PRIOR_ARTICLES * terms.rows["prior"].astype(np.float32)
        share = holding / (max(self.articles, 1) + _PRIOR_ARTICLES)
        return (1 + np.log(terms.rows["count"])) * -np.log(np.minimum(share, 0.999))


# Weights for whatever is stored, which must never go stale.
PRIOR_ONLY = TermStatistics()
