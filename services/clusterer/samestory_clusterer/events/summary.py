"""An event's reports as summarisers read them, and its summary as clients do."""

from collections.abc import Mapping, Sequence

from samestory.plugins.summarizer import QUOTES
from samestory.prose.headlines import bare_headline
from samestory.prose.quoting import Sentence
from samestory.prose.reports import Report
from samestory.prose.style import declared_comment, read_report
from samestory.v1.article_pb2 import ARTICLE_KIND_OPINION
from samestory.v1.event_pb2 import Event, Headline
from samestory.v1.features_pb2 import ArticleFeatures
from samestory_clusterer.events.members import TITLE_CHARS, Member, shorten

MAX_SOURCES = 5


def report_of(member: Member, features: ArticleFeatures) -> Report:
    """A label such as "Opinion" may be only in the member's title, since that is not cleaned."""
    return read_report(
        member.id,
        _title(features),
        features.lead,
        outlet=member.outlet,
        language=features.language,
        declared=features.kind == ARTICLE_KIND_OPINION
        or declared_comment(member.title, member.url, features.section, member.outlet),
    )


def bare_title(member: Member, features: ArticleFeatures) -> str:
    """The title of its report, without the cost of judging its style."""
    return bare_headline(_title(features), member.outlet, features.language)


def _title(features: ArticleFeatures) -> str:
    return shorten(features.title, TITLE_CHARS)


def set_summary(
    event: Event, sentences: Sequence[Sentence], headlines: Mapping[str, Headline], summarizer: str
) -> None:
    del event.summary_sentences[:]
    texts = []
    for text, ids in sentences:
        sources = [headlines[id_] for id_ in ids[:MAX_SOURCES]]
        event.summary_sentences.add(text=text, sources=sources)
        if summarizer == QUOTES and sources[0].comment:
            text = f"{sources[0].outlet or 'Comment'}: “{text}”"
        texts.append(text)
    event.summary, event.summarizer = " ".join(texts), summarizer
