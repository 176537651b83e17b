"""Settings for turning articles into a graph and the graph into events."""

from pydantic import Field

from samestory.settings.section import Section


class GraphSettings(Section):
    algorithm: str = ""
    """The algorithm plugin that finds events. The preset chooses it."""
    matrix: str = "embedding"
    """What an algorithm that takes a matrix is given: `embedding`, or a term vector such as
    `entities` or `words`."""
    dense_neighbors: int = Field(default=40, ge=0, le=100)
    """Candidates for each article by embedding."""
    sparse_neighbors: int = Field(default=20, ge=0, le=100)
    """Candidates for each article by shared words."""
    window_days: float = Field(default=7, gt=0, le=1_000_000)
    """Dated articles are compared within this time of each other, or up to an eighth more."""
    min_score: float = Field(default=0.1, ge=0, le=1)
    """Edges that score less are dropped. A store clusters a new article together with every event
    that it has an edge to."""
    costly_pairs: float = Field(default=0, ge=0)
    """How many pairs for each new article are reranked with the costly signals, such as the
    cross-encoder. They are the pairs most likely to change an event."""
    costly_on_all: bool = False
    """Give every candidate pair the costly signals. Some 50 times slower."""
    merge_support: float = Field(default=1, ge=0)
    """After the algorithm, two groups merge if the group model gives at least these odds that they
    are one event. 0 turns merging off."""
    detail: float = Field(default=0, ge=-3, le=3)
    """Above 0, events are finer and more; below it, coarser and fewer."""
    story_support: float = Field(default=1, gt=0)
    """Events merge if the group model gives at least these odds that they are one story."""
    story_days: float = Field(default=60, gt=0, le=1_000_000)
    """An event can join a story that has one like it within this time."""
    busy_replicas: int = Field(default=1, ge=1, le=32)
    """How many replicas of the enricher, and of the scorer, one clusterer keeps busy at once."""
