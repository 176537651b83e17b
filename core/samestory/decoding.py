"""Bytes as text."""

from charset_normalizer import from_bytes


def decode(data: bytes, legacy: str = "cp1252") -> str | None:
    """Read by the byte-order mark, else as UTF-8, else in the code page `legacy`."""
    # With no sample to judge, the library cannot find valid UTF-8 too odd and pass it over.
    match = from_bytes(
        data,
        steps=1,
        chunk_size=0,
        cp_isolation=["utf_8", "utf_16", legacy],
        preemptive_behaviour=False,
    ).best()
    return None if match is None else str(match)
