"""Strategies for input that is nearly right, which reaches deeper than noise does."""

import base64
import json
import zlib

from hypothesis import strategies as st

_NUMBERS = st.integers() | st.floats() | st.sampled_from([2**63, 10**30, 10**400])
SCALARS = st.none() | st.booleans() | _NUMBERS | st.text(max_size=8) | st.just("\ud800")


def pieced(*pieces):
    return st.lists(st.sampled_from(pieces) | st.text(max_size=2), max_size=14).map("".join)


def json_with(keys, *values):
    """Objects of any shape with these keys, whose leaves are often among `values`."""

    def objects(inner):
        return st.dictionaries(st.sampled_from(keys.split()), inner, max_size=6)

    leaves = st.sampled_from(values) | SCALARS
    return objects(
        st.recursive(leaves, lambda one: st.lists(one, max_size=3) | objects(one), max_leaves=8)
    )


@st.composite
def damaged(draw, document):
    """The document with one of its parts, at any depth, replaced."""
    if not (document and isinstance(document, dict | list)) or draw(st.integers(0, 6)) == 6:
        return draw(SCALARS | st.sampled_from([[], {}, [None], {"a": 1}]))
    copy = document.copy()
    key = draw(st.sampled_from(list(copy) if isinstance(copy, dict) else range(len(copy))))
    copy[key] = draw(damaged(copy[key]))
    return copy


def forged_token(request, key):
    """A page token whose checksum is right, as anyone who reads the source can make one."""
    data = json.dumps(key).encode()
    query = request.DESCRIPTOR.name.encode() + request.SerializeToString(deterministic=True)
    return base64.urlsafe_b64encode(zlib.crc32(query + data).to_bytes(4) + data).decode()


DATES = pieced(
    *("2024", "0001", "9999", "1900", "03", "31", "00", "1714771800", "9" * 20, "May", "März"),
    *("-", "/", ".", ":", " ", ", ", "T", "Z", "+", "+24:00", "-23:59", "EST", "PM", "2024-05-03"),
)
