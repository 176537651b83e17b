import gzip
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from samestory.errors import InvalidInput
from samestory.limits import check_article
from samestory.v1 import article_pb2
from samestory.v1.scraper_pb2 import ExtractArticleRequest
from samestory_scraper.extraction.bylines import split_bylines
from tests.scraper.newsroom import PROSE, article, linked_data

URL = "https://coast.example/news/pier-closed"
WALL = (
    "<h2>We value your privacy</h2><p>We and our 812 partners use cookies to store and access "
    "information on your device, to show personalised advertising and to measure audiences.</p>"
    "<p>You can withdraw your consent at any time in the privacy settings at the foot of every "
    "page, where you can also object to processing.</p>"
)
LINK_WALL = (
    "<main><h1>Before you continue</h1><p>This website and its 142 partners store cookies on your "
    'device to personalise content and ads.</p><a href="/yes">Accept all</a></main>'
)
GERMAN_WALL = (
    "<p>Besuchen Sie unsere Seite wie gewohnt mit Werbung und Tracking. Ihre Zustimmung können Sie "
    "jederzeit widerrufen. Details finden Sie in unserer Datenschutzerklärung.</p>"
    "<button>Akzeptieren und weiter</button>"
)


@pytest.fixture
def extract(scraper):
    def run(page, url=URL):
        content = page if isinstance(page, bytes) else page.encode()
        return scraper.ExtractArticle(ExtractArticleRequest(url=url, content=content)).article

    return run


def test_every_field_is_read(extract):
    head = (
        '<link rel="canonical" href="/news/pier-closed?utm_medium=web">'
        '<meta property="og:title" content="Pier closed for repairs | Coast Post">'
        '<meta property="og:site_name" content="Coast Post">'
        '<meta property="og:description" content="Cracks &amp; queues.">'
        '<meta property="og:image" content="/pier.jpg">'
    ) + linked_data(
        author=[{"name": "Abby Marsh"}, {"name": "Tom Lund"}],
        datePublished="2024-05-03T23:30:00+02:00",
        dateModified="2024-05-04T08:00:00Z",
        articleSection="Transport",
        keywords="ferries, harbour",
        isAccessibleForFree=True,
    )
    paragraphs = [f"OSLO (Reuters) - {PROSE[0]}", *PROSE[1:]]
    found = extract(article("Pier closed for repairs", paragraphs, head=head))
    assert found == article_pb2.Article(
        id=found.id,
        url=URL,
        canonical_url=URL,
        outlet="coast.example",
        title="Pier closed for repairs",
        text="\n".join(paragraphs),
        description="Cracks & queues.",
        authors=["Abby Marsh", "Tom Lund"],
        agency="Reuters",
        publish_time=datetime(2024, 5, 3, 21, 30, tzinfo=UTC),
        modify_time=datetime(2024, 5, 4, 8, tzinfo=UTC),
        language="en",
        section="Transport",
        keywords=["ferries", "harbour"],
        paywall=article_pb2.PAYWALL_FREE,
        image_url="https://coast.example/pier.jpg",
        word_count=len(" ".join(paragraphs).split()),
        kind=article_pb2.ARTICLE_KIND_REPORT,
        dateline="OSLO",
    )


@pytest.mark.parametrize(
    "wall",
    [
        f'<div id="consent-layer">{WALL * 4}</div>',
        f"<div>{WALL * 4}<div><button>Accept all</button></div></div>",
        f"<section>{GERMAN_WALL}</section>",
        '<div id="cookie-banner"><h1>Privacy</h1><button>Agree</button>'
        + "<p>Cookies and similar identifiers can be stored on a device or read from it.</p>" * 9
        + "</div>",
    ],
)
def test_a_consent_wall_on_top_of_the_article_is_left_out(extract, wall):
    found = extract(article().replace("<body>", f"<body>{wall}"))
    assert (found.title, found.text) == ("Pier closed", "\n".join(PROSE))


@pytest.mark.parametrize("body", [f'<div role="dialog">{WALL}</div>', WALL, GERMAN_WALL, LINK_WALL])
@pytest.mark.parametrize("head", ["", linked_data(headline="Pier closed")])
def test_a_page_that_is_only_a_wall_is_reported(extract, body, head):
    with pytest.raises(InvalidInput, match="consent wall"):
        extract(f"<html><head><title>Coast Post</title>{head}</head><body>{body}</body></html>")


def test_a_report_about_cookies_is_no_wall(extract):
    paragraphs = [
        "The regulator fined the retailer for setting advertising cookies without consent, "
        "saying that its banner made tracking hard to refuse.",
        "Privacy campaigners welcomed the ruling, which also covers the partners that received "
        "the data and used it for personalised offers.",
    ]
    page = article("Fine over cookies", paragraphs).replace("<body>", '<body class="gdpr-consent">')
    assert extract(page).text == "\n".join(paragraphs)


@pytest.mark.parametrize(
    "marks",
    [
        {"head": linked_data(isAccessibleForFree="False", articleBody=" ".join(PROSE * 3))},
        {"extra": '<div class="paywall">Become a subscriber for 1 euro.</div>'},
        {"extra": "<p>Subscribe to continue reading.</p>"},
    ],
)
def test_a_paywalled_page_keeps_its_teaser_and_nothing_hidden(extract, marks):
    hidden = f'</p><div style="display: none"><p>{PROSE[1]}</p><p>{PROSE[2]}</p></div><p>'
    found = extract(article("Pier closed", [PROSE[0] + hidden], **marks))
    assert (found.title, found.text) == ("Pier closed", PROSE[0])
    assert found.paywall == article_pb2.PAYWALL_PAID


def test_a_paywalled_page_with_only_subheadings_keeps_its_teaser(extract):
    head = linked_data(isAccessibleForFree=False, description=PROSE[0])
    found = extract(article("Pier closed", [], head=head, byline="<h2>Cracks</h2><h2>Cost</h2>"))
    assert (found.title, found.description) == ("Pier closed", PROSE[0])
    assert PROSE[0] in found.text


def test_with_no_evidence_the_paywall_is_unknown(extract):
    badge = '<aside><a href="/other"><p>This article is for subscribers</p></a></aside>'
    assert extract(article(extra=badge)).paywall == article_pb2.PAYWALL_UNSPECIFIED


def test_dates_in_scripts_and_event_boxes_are_not_the_publication_date(extract):
    others = (
        '<script>var sale = {"datePublished": "2091-01-01T10:00:00Z"}</script>'
        '<div class="events"><time datetime="2024-06-01T19:00:00Z">1 June</time></div>'
        '<time datetime="2091-06-01T19:00:00Z">Fair</time>'
    )
    assert not extract(article(byline=others)).HasField("publish_time")
    own = '<time datetime="2024-05-03T23:30:00+02:00">3 May</time>'
    found = extract(article(byline=others + own))
    assert found.publish_time.ToJsonString() == "2024-05-03T21:30:00Z"


@pytest.mark.parametrize("declared", ["", "iso-8859-1", "windows-1252", "utf-8"])
@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16"])
def test_umlauts_survive_any_usual_encoding(extract, declared, encoding):
    title = "Fähre nach Föhr fällt aus – „Grüße“ für 5 €"
    page = article(title, head=f'<meta charset="{declared}">' * bool(declared))
    assert extract(page.encode(encoding)).title == title


@pytest.mark.parametrize(
    ("byline", "authors", "agency"),
    [
        ("By Abby Byrne", ["Abby Byrne"], ""),
        ("Byron Vonk and Abby Sand", ["Byron Vonk", "Abby Sand"], ""),
        ("By Tom Lund and Abby", ["Tom Lund", "Abby"], ""),
        ("Von Tom Lund, Berlin", ["Tom Lund"], ""),
        ("Von dpa", [], "dpa"),
        ("By Reuters Staff", [], "Reuters"),
        ("Von Anna von Berg, dpa", ["Anna von Berg"], "dpa"),
        ("By Sam Hill, Jr., Political Editor", ["Sam Hill, Jr."], ""),
        ("Por Ana Ortega y Gasset", ["Ana Ortega y Gasset"], ""),
        ("Текст: Вера Лунд", ["Вера Лунд"], ""),
        ("By Tom Lund, PhD, Abby Sand", ["Tom Lund", "Abby Sand"], ""),
        ('<a href="/author/lund">Tom Lund</a> <a href="#">Print this page</a>', ["Tom Lund"], ""),
        ("Por Ana Gil y Luis Paz", ["Ana Gil", "Luis Paz"], ""),
    ],
)
def test_only_this_articles_byline_counts(extract, byline, authors, agency):
    sidebar = '<aside><span class="byline">By Other Person</span></aside>'
    found = extract(article(byline=f'{sidebar}<p class="byline">{byline}</p>', extra=sidebar))
    assert (list(found.authors), found.agency) == (authors, agency)


@pytest.mark.parametrize("tag", ["article", "div"])
def test_an_article_with_no_byline_takes_none_from_other_stories(extract, tag):
    other = f'<{tag}><a href="/b">Other story</a><p class="author">Other Person</p></{tag}>'
    assert not extract(article(extra=other)).authors


def test_one_article_has_one_id_however_it_is_linked(extract):
    spellings = [
        URL,
        f"{URL}?utm_source=mail&fbclid=1",
        f"{URL}#comments",
        f"{URL}/amp",
        f"{URL}?outputType=amp",
        URL.replace("https://", "http://www."),
    ]
    assert len({extract(article(), url).id for url in spellings}) == 1


def test_articles_that_differ_only_in_their_query_stay_two(extract):
    page = article(head='<link rel="canonical" href="/story.php">')
    one, other = (extract(page, f"https://coast.example/story.php?id={n}") for n in (1, 2))
    assert one.id != other.id


@pytest.mark.parametrize("careless", ["/", "/news/"])
def test_a_canonical_link_to_the_front_page_or_section_is_ignored(extract, careless):
    assert extract(article(head=f'<link rel="canonical" href="{careless}">')).canonical_url == URL


def test_a_body_that_is_cut_into_boxes_is_read_whole(extract):
    boxes = [
        f'<div><div class="article-body"><p>{n}. {" ".join(PROSE)}</p></div></div>' for n in "123"
    ]
    assert len(extract(article(paragraphs=[], byline="".join(boxes))).text.splitlines()) == 3


def test_a_widget_in_mid_sentence_does_not_end_the_paragraph(extract):
    widget = PROSE[0].replace("pier", "<span>pier<button><div>+</div></button></span>")
    assert extract(article(paragraphs=[widget, *PROSE[1:]])).text == "\n".join(PROSE)


@pytest.mark.parametrize("updates", [[], PROSE])
def test_a_live_blog_is_read_with_or_without_updates(extract, updates):
    posts = [{"@type": "BlogPosting", "headline": "10:00", "articleBody": one} for one in updates]
    head = linked_data(**{"@type": "LiveBlogPosting"}, headline="Storm live", liveBlogUpdate=posts)
    found = extract(article("Storm live", updates, head=head))
    assert (found.title, found.kind) == ("Storm live", article_pb2.ARTICLE_KIND_LIVE_BLOG)
    assert found.id == extract(article()).id


@pytest.mark.parametrize(("folder", "kind"), [("meinung", "OPINION"), ("video", "VIDEO")])
def test_the_kind_follows_the_section(extract, folder, kind):
    found = extract(article(), f"https://coast.example/{folder}/pier")
    assert article_pb2.ArticleKind.Name(found.kind) == f"ARTICLE_KIND_{kind}"


@pytest.mark.parametrize(
    "content", [b"", b"<html></html>", b"%PDF-1.4\0\0\xff", gzip.compress(b"<html>", mtime=0)[:-9]]
)
def test_what_is_no_article_is_refused(extract, content):
    with pytest.raises(InvalidInput):
        extract(content)


def test_a_huge_page_gives_an_article_that_the_store_accepts(extract):
    found = extract(article("Long " * 9000, [f"{n} {'𝒜 ' * 500}" for n in range(400)]))
    check_article(found)
    assert found.word_count > 50_000


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=20),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["name", "@id", "url", "@type"]), inner, max_size=3)
    ),
    max_leaves=6,
)
KEYS = "headline author datePublished image keywords url mainEntityOfPage hasPart publisher @graph"


@given(st.dictionaries(st.sampled_from(KEYS.split()), JSON))
def test_no_shape_of_linked_data_loses_the_text(scraper, fields):
    request = ExtractArticleRequest(content=article(head=linked_data(**fields)).encode())
    assert scraper.ExtractArticle(request).article.text == "\n".join(PROSE)


@given(st.text("abyBY von,&/() ", max_size=40))
def test_names_are_pieces_of_the_byline(byline):
    assert all(name and name in byline for name in split_bylines([byline])[0])
