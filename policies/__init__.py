"""Turn policy text into rules, and say whether a call breaks one."""

from functools import lru_cache

from policies.rules import Policy, PolicyError, Source
from policies.structured import looks_structured, read_structured
from policies.wordings import read_wordings

__all__ = ["Policy", "PolicyError", "Source", "parse_policy"]


@lru_cache(maxsize=256)
def parse_policy(text: str | None, *, topic: str | None) -> Policy:
    """Read plain text or structured rules, for a domain with this topic.

    Plain text never raises: what is not understood is named in `Policy.unchecked`.
    """
    text = (text or "").lstrip("\ufeff").strip()
    if not text:
        return Policy()
    return read_structured(text) if looks_structured(text) else read_wordings(text, topic)


def read_policy(text: str | None, *, topic: str | None) -> Policy:
    """For a policy that is already in force: malformed rules leave it unchecked."""
    try:
        return parse_policy(text, topic=topic)
    except PolicyError as error:
        return Policy(text=text, unchecked=str(error))
