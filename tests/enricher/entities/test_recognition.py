import os
from contextlib import closing

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from structlog.testing import capture_logs

from samestory.errors import Misconfigured, SamestoryError
from samestory.plugins.recognizer import Span
from samestory.v1.article_pb2 import Article
from samestory.v1.entity_pb2 import ENTITY_TYPE_ORGANIZATION, ENTITY_TYPE_PERSON, ENTITY_TYPE_PLACE
from samestory_enricher.entities.base.schema import base_path
from samestory_enricher.entities.finder import EntityFinder
from samestory_enricher.entities.recognition.document import Document
from samestory_plugins.recognizers import spacy_worker
from samestory_plugins.recognizers.spacy import Spacy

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
        ("pl", "Walki w Izraelu trwają.", "Q801"),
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


def test_capitals_stand_in_for_spacy_and_that_is_said_once(open_finder):
    finder = open_finder(recognizer="spacy", spacy_pipelines={})
    with capture_logs() as logs:
        found = finder.find([REPORT, REPORT], ["en", "de"])
    assert found[0][0].entity.type == ENTITY_TYPE_PERSON
    assert sum("no spaCy pipeline" in line["event"] for line in logs) == 1


def test_a_failed_download_is_tried_again_an_hour_later(tmp_path, monkeypatch):
    import huggingface_hub
    import spacy

    asked = []

    def download(repository, revision, local_files_only, **_):
        asked.append((repository, revision))
        if len(asked) < 4:
            raise OSError("no connection")
        spacy.blank("en").to_disk(tmp_path / "fetched")
        return tmp_path / "fetched"

    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    monkeypatch.setattr(spacy_worker, "_loaded", {})
    for _ in range(2):
        assert spacy_worker._answer(["zz_news@abc"], ["Hi"], tmp_path) is None
    assert asked == [("spacy/zz_news", "abc")] * 2, "once in the cache, and once on the hub"
    os.utime(tmp_path / "unavailable" / "spacy" / "zz_news", (0, 0))
    assert spacy_worker._answer(["zz_news@abc"], ["Hi"], tmp_path) == [[]]


def test_the_default_pipelines_are_those_under_the_mit_licence(settings):
    import spacy

    for name in settings.entities.spacy_pipelines.values():
        assert spacy.info(name)["license"] == "MIT"


def test_the_device_reaches_the_transformer(settings):
    on_gpu = settings.model_copy(update={"device": "cuda"})
    with pytest.raises(Misconfigured, match="no GPU can be used"):
        EntityFinder(on_gpu.changed("entities", recognizer="transformers"), print)


def test_an_unknown_recogniser_is_refused_with_the_choices(open_finder):
    with pytest.raises(Misconfigured, match="spacy, transformers"):
        open_finder(recognizer="spacey")


def test_spelling_tells_the_kind_of_a_name_without_a_model(finder):
    text = "We told Maria Kowalczyk that the Harbour Commission left Denver for Twitter."
    [found] = finder.find([Article(text=text)], ["en"])
    *kinds, twitter = (one.entity.type for one in found)
    assert kinds == [ENTITY_TYPE_PERSON, ENTITY_TYPE_ORGANIZATION, ENTITY_TYPE_PLACE]
    assert twitter != ENTITY_TYPE_PERSON


def test_captions_credits_and_cards_give_no_names(finder):
    text = (
        "Enlarge this image toggle caption Pat Lensman/Getty Images\n"
        "ZORBACH (Reuters) - Sen. Jo Doe Joanna DoeGOP Quux wins Frob race MORE, D-Calif., told "
        "the Daily Zorb that U.S. Immigration and Customs Enforcement had closed its office."
    )
    [found] = finder.find([Article(text=text, outlet="dailyzorb.com")], ["en"])
    assert [one.entity.name for one in found] == [
        "Jo Doe",
        "U.S. Immigration and Customs Enforcement",
    ]


def test_a_word_that_only_opens_a_sentence_gets_no_type(finder):
    [found] = finder.find([Article(title="Frekwencja była wysoka, mówi Donald Tusk")], ["pl"])
    assert [one.entity.name for one in found if one.entity.type] == ["Donald Tusk"]


def test_a_plugins_spans_and_types_are_kept_as_they_are(finder):
    document = Document(
        "The central bank holds rates", "", finder.read([REPORT], ["en"], True)[0][0].lexicon
    )
    document.add_modelled(0, [Span(4, 16, ENTITY_TYPE_ORGANIZATION)])
    assert document.names(trusted=True) == [Span(4, 16, ENTITY_TYPE_ORGANIZATION)]
    assert document.names(trusted=False) == []


def test_common_words_only_look_like_a_person_until_the_article_confirms_one(finder):
    texts = ["We fear Storm Babet.", "We met Storm Babet, and Babet laughed."]
    found = finder.find([Article(text=text) for text in texts], ["en", "en"])
    assert [one.tentative for [one] in found] == [True, False]


def test_a_surname_after_a_title_is_not_a_later_namesake(read):
    found = read("They met President Zorbin. Later Ivana Zorbin left the Zorbin Foundation.")
    assert found["Zorbin"] == "name:zorbin"


def test_a_missing_pipeline_folder_is_named(open_finder, tmp_path):
    finder = open_finder(recognizer="spacy", spacy_pipelines={"en": str(tmp_path / "gone")})
    with pytest.raises(Misconfigured, match="gone"):
        finder.find([REPORT], ["en"])


def test_spacy_is_started_again_after_its_process_died(settings, tmp_path):
    with closing(Spacy.create(settings, {"pipelines": {"en": str(tmp_path)}})) as spacy:
        spacy._child._process.kill()
        with pytest.raises(SamestoryError, match="process ended"):
            spacy.knows("en")
        with pytest.raises(Misconfigured, match="cannot load the spaCy pipeline"):
            spacy.knows("en")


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


@pytest.mark.parametrize(
    ("title", "plain"),
    [
        ("Iran warns Zorbin", True),
        ("Iran warns Quux", False),
        ("Iran warns Ivana Zorbin", False),
    ],
)
def test_a_headline_needs_no_model_if_the_text_or_the_countries_explain_it(finder, title, plain):
    [(document, _)] = finder.read([Article(title=title, text="So Zorbin left.")], ["en"], False)
    assert document.headline_is_plain() == plain
