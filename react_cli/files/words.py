"""Words, in the form in which they are compared."""

import re
import unicodedata

from Stemmer import Stemmer

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\u0e00-\u0e7f"  # scripts whose every sign counts as a word
_WORD = re.compile(rf"[^\W_{_UNSPACED}]+|[{_UNSPACED}]")
_IGNORED = re.compile("\u00ad\n?|[\u0300-\u036f\u200c\u200d\u2060]")  # soft hyphens and accents
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_BROKEN = re.compile(r"-(?:\n[ \t]*)?(?=[a-z])")
_FUNCTION_WORDS = (
    "a about all am an and any are as at be been but by can could d did do does for from had has "
    "have he her him his how i if in into is it its ll m many me much my of on or our re s she "
    "should so t than that the their them then there these they this those to ve was we were what "
    "when where which who whom whose why will with would you your"
)
_UNTELLING = frozenset(_FUNCTION_WORDS.split())


def stems(text: str) -> list[str]:
    """The stem of each word, whatever its case, accents or ligatures."""
    return _stem(_words(text))


def keywords(text: str) -> set[str]:
    """The stems that say what a text is about."""
    return set(_stem([word for word in _words(text) if word not in _UNTELLING]))


def _words(text: str) -> list[str]:
    if not text.isascii():
        text = _IGNORED.sub("", unicodedata.normalize("NFKD", text))
    words: list[str] = _WORD.findall(text.casefold())
    # "YouTube", "e-mail" and "mainte-\nnance" may be one word or two, so both readings count.
    for other in (_HUMP.sub(" ", text), _BROKEN.sub("", text)):
        if other != text:
            known = set(words)
            words += [word for word in _WORD.findall(other.casefold()) if word not in known]
    return words


def _stem(words: list[str]) -> list[str]:
    return list(Stemmer("english", 0).stemWords(words))  # threads cannot share one
