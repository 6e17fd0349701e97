"""The English that the rules know."""

from functools import lru_cache


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


ARTICLES = word_set("a an the")
COPULAS = word_set("is are was were be been being equals")
AUXILIARIES = COPULAS | word_set("do does did has have had can could will would should may might")
NEGATORS = word_set("not no never neither nor none without cannot")
PREPOSITIONS = word_set(
    "in on at of for from to by with as into during across among between within per via over "
    "under after before since until against through about around"
)
AFFIXES = word_set("fc cf afc mr mrs dr sir inc ltd")  # these leave a name the same name
APPROXIMATORS = word_set("about around approximately approx roughly nearly almost circa")
FILLERS = (
    ARTICLES
    | APPROXIMATORS
    | word_set("only just exactly precisely total of in at to therefore thus called named")
)
# Words that name nothing, although they have a capital at the start of a sentence.
COMMON = (
    AUXILIARIES
    | NEGATORS
    | PREPOSITIONS
    | FILLERS
    | word_set(
        "i me my we our you your he him his she her it its they them their this that these those "
        "there here who whom whose which what when where why how and or but so if then than also "
        "both all any each every some many much either other another such same yes ok okay sure "
        "well now note please let s however hence because while whereas although though yet "
        "based according given using looking overall finally additionally specifically actually "
        "below above following follows out answer answers result results final list tell give "
        "show state provide find found calculate indicate identify data database dataset record "
        "records source sources summary explanation step id ids maybe perhaps probably possibly "
        "sorry unfortunately thanks hope great certainly indeed instead rather except"
    )
)

_IRREGULAR = {
    "won": "win",
    "winner": "win",
    "lost": "los",
    "sold": "sell",
    "wrote": "writ",
    "written": "writ",
    "made": "mak",
    "ran": "run",
    "came": "com",
    "took": "tak",
    "got": "get",
}


def is_verb(word: str) -> bool:
    """As far as its form shows."""
    return word in AUXILIARIES or word in _IRREGULAR or (word.endswith("ed") and word.islower())


@lru_cache(maxsize=4096)
def stem(word: str) -> str:
    """Enough to see that an answer restates the question in another tense or number."""
    word = _IRREGULAR.get(word, word)
    for ending in ("ing", "ed"):
        if len(word) > len(ending) + 2:
            word = word.removesuffix(ending)
    return word[:2] + word[2:].rstrip("seiy")
