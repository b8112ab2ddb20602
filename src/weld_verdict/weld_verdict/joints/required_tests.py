"""Which of the tests that a weld list requires a joint has not had."""

import re
from collections.abc import Iterable

#: The method of testing that each source is.
METHODS = dict.fromkeys(("lap", "photos", "cloud", "plate"), "VT") | dict.fromkeys(("films", "castings", "ct"), "RT")
#: What lists call the two methods that weld does. Any other word is a test that only a person can vouch for.
_SPELLINGS = {
    "VT": r"\b(?:VISUAL(?: TESTING| INSPECTION)?|VI|VE)\b",
    "RT": r"\b(?:RADIOGRAPH(?:Y|IC TESTING)|X-? ?RAY|GAMMA(?:-? ?RAY)?|DR|CR)\b",
}
_NOTHING = ("NO", "NONE", "NIL", "NOT REQUIRED", "0")
_PERCENT = r"\(?\s*(\d+(?:[.,]\d+)?)\s*%\s*\)?"


def missing_tests(required: str, sources: Iterable[str]) -> list[str]:
    """`required` is a text such as "VT+RT", "VT, RT or UT" or "100% VT, 10% RT".

    A test on a share of the welds is not required of this one.
    """
    text = " ".join(required.upper().split())
    if text in _NOTHING:
        return []
    for method, spelling in _SPELLINGS.items():
        text = re.sub(spelling, method, text)
    done = {METHODS[source] for source in sources}
    missing = []
    for part in re.split(r"[+;/&]|,(?!\d+ ?%)|(?<=\D),|\bAND\b", text):
        shares = [float(share.replace(",", ".")) for share in re.findall(_PERCENT, part)]
        if shares and max(shares) < 100:
            continue
        words = " ".join(re.sub(_PERCENT, " ", part).split())
        for choice in re.findall(r"\S+(?: OR \S+)*", words):
            if not done & set(choice.split(" OR ")):
                missing.append(choice.replace(" OR ", " or "))
    return list(dict.fromkeys(missing))
