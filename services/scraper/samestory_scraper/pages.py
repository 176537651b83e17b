"""A fetched or saved document, as bytes, text and a tree."""

import email
import email.policy
import gzip
import io
import re
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from lxml.etree import _Element
from lxml.html import HtmlElement
from trafilatura import load_html
from w3lib.encoding import html_body_declared_encoding, http_content_type_encoding

from samestory.decoding import decode
from samestory.errors import InvalidInput
from samestory_scraper.addresses import resolve

# A long live blog has a tenth of this.
MAX_ELEMENTS = 100_000
# At one level more libxml2 stops, and returns the part that it has read as if it were all.
MAX_DEPTH = 255

_MHTML = re.compile(rb"(?ims)(?=[\w-]+:).*?^Content-Type: multipart/related")
# A browser asks for no `cid:` address, so an archive's parts get web addresses in its place.
_PART_PREFIX = "https://part.invalid/"


@dataclass(frozen=True)
class Page:
    url: str
    """Where it was in the end, after redirects. A saved page may have no address."""
    body: bytes
    content_type: str = ""
    fetched: datetime | None = None
    """None for a saved page."""
    public: bool = False
    """Whether it came from the public web."""
    parts: Mapping[str, "Page"] = field(default_factory=dict)
    """The styles and images that were saved with it, by address."""

    @cached_property
    def text(self) -> str:
        declared = http_content_type_encoding(self.content_type)
        declared = declared or html_body_declared_encoding(self.body)
        # A page that is not the UTF-8 it claims to be was written on Windows.
        legacy = declared if declared and declared != "utf-8" else "cp1252"
        return decode(self.body, legacy) or self.body.decode(errors="replace")

    @cached_property
    def tree(self) -> HtmlElement:
        too_large = InvalidInput(f"it has over {MAX_ELEMENTS:,} elements", reason="PAGE_TOO_LARGE")
        # The tree of a page far past the limit would take gigabytes.
        if self.text.count("<") > 10 * MAX_ELEMENTS:
            raise too_large
        # The doctype tells trafilatura that a fragment, too, is HTML.
        tree = load_html("<!doctype html>\n<html>" * ("<html" not in self.text) + self.text)
        if tree is None or "\0" in self.text[:1024]:
            raise InvalidInput("it is not an HTML page", reason="NO_ARTICLE")
        if tree.xpath("count(//*)") > MAX_ELEMENTS:
            raise too_large
        check_depth(tree)
        return tree

    @cached_property
    def base_url(self) -> str:
        """What its relative links are relative to."""
        return resolve(self.tree.xpath("string(/html/head/base/@href)"), self.url) or self.url


def saved_page(content: bytes, url: str, max_bytes: int) -> Page:
    """Read what a browser's "Save as" wrote: HTML, or an MHTML archive."""
    content = unpacked(content, max_bytes)
    if not _MHTML.match(content[:4096]):
        return Page(url, content)
    try:
        sections = list(email.message_from_bytes(content, policy=email.policy.default).walk())
    except RecursionError:
        raise InvalidInput("the MHTML archive is nested too deeply", reason="NO_ARTICLE") from None
    parts = [
        Page(
            str(part.get("Content-Location", "")).replace("cid:", _PART_PREFIX),
            body.replace(b'"cid:', f'"{_PART_PREFIX}'.encode()),
            str(part.get("Content-Type", "")),
        )
        for part in sections
        if isinstance(body := part.get_payload(decode=True), bytes)
    ]
    if not parts:
        raise InvalidInput("the MHTML archive is empty", reason="NO_ARTICLE")
    main = parts[0]
    by_address = {part.url: part for part in parts[1:]}
    return Page(url or resolve(main.url), main.body, main.content_type, parts=by_address)


def unpacked(body: bytes, max_bytes: int) -> bytes:
    """Undo gzip, in which sitemaps are often published, and enforce the size limit."""
    if body.startswith(b"\x1f\x8b"):
        try:
            body = gzip.GzipFile(fileobj=io.BytesIO(body)).read(max_bytes + 1)
        except (OSError, EOFError, zlib.error):
            raise InvalidInput("it is a damaged gzip file") from None
    check_size(len(body), max_bytes)
    return body


def check_depth(root: _Element) -> None:
    if root.xpath(f"boolean({'/*' * (MAX_DEPTH + 1)})"):
        raise InvalidInput(f"it is nested over {MAX_DEPTH} levels deep", reason="PAGE_TOO_LARGE")


def check_size(size: int, max_bytes: int) -> None:
    if size > max_bytes:
        raise InvalidInput(
            f"it is larger than {max_bytes:,} bytes (scraper.max_page_bytes)",
            reason="PAGE_TOO_LARGE",
        )
