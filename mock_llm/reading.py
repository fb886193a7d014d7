"""Find a value in text however it was written, so that a policy grades nobody's formatting.

A key such as `on_hand` also matches `on hand`, `On-Hand` and `onHand`. Keys are tried in the
order given, and the first place in the text that fits wins.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

_NUMBER = r"(?P<value>-?(?:\d{1,3}(?:,\d{3}){1,5}(?!\d)|\d{1,18}))(?:\.0+)?(?!\d|\.\d)"
_QUOTED = r"""(?P<quote>["'`])(?P<quoted>(?:\\.|(?!(?P=quote))[^\\\n])*)(?P=quote)"""
_BARE = r"(?P<value>[^\s\"'`,;|<>(){}\[\]*:=][^\n\",;|<>(){}\[\]]*?)"
_BARE_END = r"(?=[ \t]*(?:[\n\",;|<>(){}\[\]]|\.(?:\s|\Z)|\Z)|[ \t]+[\w-]+ ?(?:=|: ))"
# A comma joins a key to its value only after a quote, as in ('on_hand', 3).
_LINK = (
    r"""(?:["'],\s{0,40}|["'*`]{0,3}\s{0,40}(?:=>|->|[:=>|])[*]{0,2}\s{0,40}"""
    r"|(?:[ \t]+(?:is|are|was|of|at|now|currently|set|to|equals|level|count)\b){0,4}:?[ \t]+)"
)
_FILLER = r"(?:(?:units?|items?|pieces?|pcs|left|are|is|currently|now|as|the|its)[ \t]+){0,3}"
_ESCAPE = re.compile(r"""\\+(["'nt]|u[0-9a-fA-F]{4})?""")
# A key that stands alone is preferred to one that ends a longer name, such as qty_on_hand.
_STARTS = (r"(?<!\w)", r"(?:(?<=_)|(?-i:(?<=[a-z])(?=[A-Z])))")


def number_after(text: str, *keys: str) -> int | None:
    """The whole number that belongs to a key, in JSON, repr, `key=value` or prose."""
    text = _unescaped(text)
    for key in _key_patterns(keys):
        after = rf"""{key}{_LINK}(?:Decimal\(|np\.int\d\d\()?["'*`]{{0,2}}{_NUMBER}"""
        before = rf"(?<![\w.,-]){_NUMBER}[ \t]+{_FILLER}{key}(?![\"']?[:=])"
        for pattern in (after, before):
            if found := _compiled(pattern).search(text):
                return int(found["value"].replace(",", ""))
    return None


def value_after(text: str, *keys: str) -> str | None:
    """The text that belongs to a key: a quoted string, or words up to the next punctuation."""
    for key in _key_patterns(keys):
        pattern = _compiled(rf"{key}{_LINK}(?:{_QUOTED}|{_BARE}{_BARE_END})")
        if found := pattern.search(text) or pattern.search(_unescaped(text)):
            return _unescaped(found["quoted"] if found["quote"] else found["value"])
    return None


def _key_patterns(keys: tuple[str, ...]) -> Iterator[str]:
    for start in _STARTS:
        for key in keys:
            words = re.split(r"[\s_-]+|(?<=[a-z])(?=[A-Z])", key)
            yield start + r"[\s_-]?".join(map(re.escape, words)) + r"(?!\w)"


@lru_cache(maxsize=1024)
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


def _unescaped(text: str) -> str:
    """Undo any depth of JSON escaping, as when a result was serialised twice."""

    def plain(escape: re.Match[str]) -> str:
        code = escape[1] or "\\"
        return chr(int(code[1:], 16)) if code[0] == "u" else {"n": "\n", "t": "\t"}.get(code, code)

    return _ESCAPE.sub(plain, text)
