from contextlib import closing

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from structlog.testing import capture_logs

from samestory.errors import Misconfigured, SamestoryError
from samestory.v1.article_pb2 import Article
from samestory.v1.entity_pb2 import ENTITY_TYPE_PERSON, ENTITY_TYPE_PLACE
from samestory_enricher.entities.base.schema import base_path
from samestory_enricher.entities.recognition.spacy_ner import SpacyProcess

REPORT = Article(
    id="report",
    title="Angela Merkel visits Toronto",
    text="Angela Merkel arrived in Toronto on Monday to meet the heads of several companies.",
)


@pytest.mark.parametrize(
    ("language", "text", "key"),
    [
        ("en", "Talks with Ukrainian officials ended.", "Q212"),
        ("en", "The Germans voted.", "Q183"),
        ("en", "Sanctions by the U.S. took hold.", "Q30"),
        ("de", "Die ukrainischen Truppen rücken vor.", "Q212"),
        ("de", "Das gilt für Russlands Wirtschaft.", "Q159"),
        ("de", "Er reiste in die Schweiz.", "Q39"),
        ("es", "Las tropas israelíes avanzan.", "Q801"),
        ("es", "La empresa española crece.", "Q29"),
        ("it", "La visita in Germania è finita.", "Q183"),
        ("zh", "乌克兰总统今天发表讲话。", "Q212"),
        ("ru", "Сегодня Украина ждёт ответа.", "Q212"),
    ],
)
def test_countries_resolve_without_a_base(read, settings, language, text, key):
    assert key in read(text, language).values()
    assert not base_path(settings).exists()


def test_lookalikes_of_countries_are_not_linked(read):
    found = read("She told us about her turkey. It went to Georgia for US$5.")
    assert found == {"Georgia": "name:georgia"}


def test_title_case_gives_the_same_names_as_sentence_case(read):
    plain = read("", title="Storm hits New York as Biden leaves White House for France")
    assert list(plain) == ["New York", "Biden", "White House", "France"]
    assert read("", title="Storm Hits New York As Biden Leaves White House For France") == plain


def test_titles_and_possessives_are_no_part_of_a_name(read):
    found = read("They met Iraqi Prime Minister Nouri al-Maliki at Paxar's plant on Monday.")
    assert list(found) == ["Iraqi", "Nouri al-Maliki", "Paxar"]


def test_german_nouns_are_not_names_and_genitives_are_their_names(read):
    found = read(
        "Die Polizei schützt das Haus von Kanzler Olaf Habeck. Es ist Habecks Wunsch.", "de"
    )
    assert found == {"Olaf Habeck": "name:olaf habeck", "Habecks": "name:olaf habeck"}


@pytest.mark.parametrize("recognizer", ["spacy", "transformers"])
def test_models_give_names_their_types(open_finder, recognizer):
    [found] = open_finder(recognizer=recognizer).find([REPORT], ["en"])
    assert [(one.entity.name, one.entity.type, one.count) for one in found] == [
        ("Angela Merkel", ENTITY_TYPE_PERSON, 2),
        ("Toronto", ENTITY_TYPE_PLACE, 2),
    ]


def test_entities_do_not_depend_on_the_batch(open_finder, sample):
    from samestory_app.files.articles import read_articles
    from samestory_enricher.language import language_of

    articles = read_articles([sample]).articles[:30]
    finder = open_finder(recognizer="spacy")
    alone = [finder.find([one], [language_of(one)])[0] for one in articles]
    assert any(alone)
    assert finder.find(articles, list(map(language_of, articles))) == alone


def test_the_transformer_stands_in_for_spacy_and_says_so_once(open_finder):
    finder = open_finder(recognizer="spacy", spacy_pipelines={})
    with capture_logs() as logs:
        found = finder.find([REPORT, REPORT], ["en", "de"])
    assert found[0][0].entity.type == ENTITY_TYPE_PERSON
    assert not any(one.entity.type for one in found[1]), "the English model read German"
    assert sum("no spaCy pipeline" in line["event"] for line in logs) == 1


def test_a_missing_pipeline_folder_is_named(open_finder, tmp_path):
    finder = open_finder(recognizer="spacy", spacy_pipelines={"en": str(tmp_path / "gone")})
    with pytest.raises(Misconfigured, match="gone"):
        finder.find([REPORT], ["en"])


def test_spacy_is_started_again_after_its_process_died(tmp_path):
    with closing(SpacyProcess([], tmp_path)) as spacy:
        spacy._process.kill()
        with pytest.raises(SamestoryError, match="process ended"):
            spacy.has(str(tmp_path))
        with pytest.raises(Misconfigured, match="cannot load the spaCy pipeline"):
            spacy.has(str(tmp_path))


def test_finding_and_linking_can_be_turned_off(open_finder, add):
    add({"qid": "Q567", "label": "Angela Merkel"})
    assert open_finder(recognizer="off").find([REPORT], ["en"]) == [[]]
    keys = [one.entity.key for one in open_finder(link=False).find([REPORT], ["en"])[0]]
    assert keys == ["name:angela merkel", "name:toronto"]


def test_an_article_keeps_its_48_most_important_entities(finder):
    names = ", then ".join(f"Zor{a}{b}" for a in "bcdfghjk" for b in "aeiouxyz")
    [found] = finder.find([Article(title="It is Qux", text=f"{'la ' * 200}{names}.")], ["en"])
    assert len(found) == 48
    assert [one.prominent for one in found[:2]] == [True, False]


_PIECES = st.sampled_from(
    [
        *["Ukraine", "US", "U.S.", "The", "of", "Mr", "president", "İ", "ß", "ǅ", "乌克兰", "Co"],
        *["Kanzler", "russische", "army", "Smith", "’s", "-", ".", " ", " ", " ", "\n", "😀", "\0"],
    ]
)
_TEXTS = st.lists(_PIECES | st.text(max_size=3), max_size=30).map("".join)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=300)
@given(title=_TEXTS, text=_TEXTS, language=st.sampled_from(["en", "de", "es", "zh", "ar", "x/y"]))
def test_mentions_lie_in_one_field_in_order_and_never_overlap(finder, title, text, language):
    [(document, mentions)] = finder.read([Article(title=title, text=text)], [language], True)
    end = 0
    for mention in mentions:
        assert end <= mention.start < mention.end
        assert mention.text == f"{title}\n{text}"[mention.start : mention.end]
        assert not mention.start < document.body_start <= mention.end
        end = mention.end
