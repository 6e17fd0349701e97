"""Reword people's questions so that they can be joined: "Find X. How old is that player?"

Each function gives None unless it is sure that its result is grammatical.
"""

import re
from typing import NamedTuple

from domains.compiler.scope import Field
from domains.values import mentions

_PREPOSITIONS = "about|at|by|for|from|in|into|of|on|to|under|with|within|during"
_BEFORE = re.compile(
    rf"(?i)(^|\b({_PREPOSITIONS}|did|does|do|has|have|had|can|wrote|won|made|speaks?|uses?|plays?)"
    r"|\b(?!named|called|titled|entitled|rated)\w{3,}ed"
    r"|\b(what|which|who|when|where|how)( \w+)? (is|was))\s*$"
)
_AFTER = re.compile(
    rf"(?i)(\s*[?.]?\s*$|['\u2019]s\b|,\s+(how|what|which|who|list|name|give)\b|\s+({_PREPOSITIONS}"
    r"|is|was|are|were|has|have|had|did|does|belongs?|wr[io]te|written|made|make|get|got|born"
    r"|play|appear|publish|receive|use|win|won|come|live|speak|direct|rent|\w{3,}ed)\b)"
)
_QUOTE = r"[\"'\u201c\u201d\u2018\u2019]"
_RANKING = r"(?:most|least|fewest|best|worst|top|first|last|\w{3,}est)"
_NAMING = r"(?:named|called|titled|entitled)"
_ASKS_FOR_A_THING = re.compile(
    r"(?i)(?:please )?(?:(?:what|who|which)(?: is| was|['\u2019]s)|give(?: me)?|tell(?: me)?"
    r"|name|state"
    r"|provide|find(?: out)?|identify|indicate|show|mention|list(?: out| down)?|write(?: down)?)"
    r" (the .+)"
)
_ASKS_WHO_OR_WHICH = re.compile(
    r"(?i)(?:who|(?:which|what)(?: \w+){1,2}?) (?:has|had|have|won|wrote|got|\w{3,}ed"
    r"|(?:is|was)(?= (?:the|an?|\w+ed|born|from|in)\b)) .+"
)
_INVERTED = re.compile(r"(?i)\b(did|does|do)\b|\b(in|to|from|of|for|by|on)$")
_SEVERAL_PARTS = re.compile(
    r"(?i)\?|[a-z]{3}\. |\n|\b(and|,) (what|how|who|which|its|their|his|her)\b"
)


_SEVERAL_THINGS = re.compile(r"(?i)^(\w+ ){1,3}(all|the (\w+ )?(names|titles|ids))\b")


class Referring(NamedTuple):
    text: str  # the question, with "that <noun>" in place of a value
    noun: str
    names_a_row: bool  # the noun is a thing, such as a film, rather than a property, such as a year


def as_instruction(question: str) -> str | None:
    """ "What is the capital of Peru?" as "find the capital of Peru"."""
    text = question.strip().rstrip("?. ")
    if _SEVERAL_PARTS.search(text) or _SEVERAL_THINGS.search(text):
        return None
    if asked := _ASKS_FOR_A_THING.fullmatch(text):
        return f"find {asked[1]}"
    if _ASKS_WHO_OR_WHICH.fullmatch(text) and not _INVERTED.search(text):
        return f"find out {text[0].lower()}{text[1:]}"
    return None


def referring_back(question: str, value: object, field: Field) -> Referring | None:
    """ "Who directed the film 'Up'?" as "Who directed that film?"."""
    question = re.sub(r" (?=[?,])", "", " ".join(question.split()))
    if question[-1] not in "?.":
        question += "?" if re.match(r"(?i)wh|how|is |are |do|did ", question) else "."
    default, nouns = _nouns(field, value)
    own = "|".join(map(re.escape, nouns))
    introduced = rf"(?P<before>{own}) (?:(?:{_NAMING}|of|no\.?|number) ?)?"
    otherwise_introduced = rf"(?<=the )(?!{_RANKING} )[a-z]+ (?:{_NAMING} )?"
    mention = re.compile(
        rf"(?i)(?<![\w'\u2019-])(?:(?:the|an?) )?(?:{introduced}|{otherwise_introduced})?"
        rf"(?P<quote>{_QUOTE})?{re.escape(str(value))}(?(quote){_QUOTE})(?!\w)"
        rf"(?: (?P<after>{own})\b)?"
    )
    found = list(mention.finditer(question))
    if len(found) != 1 or re.search(r"(?i)\b(he|she|his|her|him)\b", question):
        return None
    before, after = question[: found[0].start()], question[found[0].end() :]
    noun = (found[0]["before"] or found[0]["after"] or default).lower().replace(" id", " ID")
    if not noun or not _BEFORE.search(before) or not _AFTER.match(after):
        return None
    # "... of that year" would be fine, but not "a rating of that rating".
    if re.search(rf"(?i)\b({own})s? (of|as)\s*$|\bthat ({own})\b", before) and noun != default:
        return None
    text = f"{before}{'that' if before else 'That'} {'ID' if noun == 'id' else noun}{after}"
    names_a_row = _names_its_row(field) and not noun.endswith(("name", "title"))
    return None if mentions(text, value) else Referring(text, noun, names_a_row)


def _names_its_row(field: Field) -> bool:
    return field.label in (f"{field.relation.noun} {word}" for word in ("name", "title"))


def _nouns(field: Field, value: object) -> tuple[str, list[str]]:
    """What to call the value if the question does not say, and what the question may call it."""
    words = field.label.split()
    nouns = [" ".join(words[start:]) for start in range(len(words))]
    thing = re.sub(r" (name|title)$", "", field.label)
    if _names_its_row(field):
        nouns += [thing, thing.split()[-1]]
    elif thing in ("first", "last", "full", "middle"):
        return "", nouns
    elif thing != field.label:
        nouns.append(thing)
    reads_as_a_noun = isinstance(value, str) and len(value) > 3 and len(thing) > 3
    return thing if reads_as_a_noun or thing == "year" else "", sorted(nouns, key=len, reverse=True)
