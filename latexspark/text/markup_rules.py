"""What each kind of markup renders as: HTML, Markdown, shortcodes, backslash escapes and encoding errors."""

import html
import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache

_INLINE_TAGS = frozenset("a abbr b big em font i mark small span strong u".split())  # noqa: SIM905
_CELL_TAGS = "dd td th"
_BLOCK_TAGS = """area article aside audio blockquote body br button caption center code col colgroup del details div
    dl dt embed figcaption figure footer form h1 h2 h3 h4 h5 h6 head header hr html iframe img input ins label li link
    main meta nav noscript o:p object ol option p param path picture pre s script section select source strike
    style summary svg table tbody tfoot thead title tr ul video wbr"""
_TAG_TEXT = (
    dict.fromkeys([*_INLINE_TAGS, *_CELL_TAGS.split()], " ")
    | dict.fromkeys(_BLOCK_TAGS.split(), "\n")
    | {"sub": "", "sup": ""}
)
_CONTEXT_DEPENDENT_NAMES = {"<script", "<style", "<sup", "&amp"}
_NAME = re.compile(r"([<&])/?([A-Za-z#][A-Za-z0-9:#]*)")

_INVISIBLE = "\u00ad\u200b\u200c\u200d\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060\ufeff"
_SUPERSCRIPTS, _SUBSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹", "₀₁₂₃₄₅₆₇₈₉"
_TO_SUPERSCRIPT = str.maketrans("0123456789oO", _SUPERSCRIPTS + "°°")
_SQUARED_UNITS = "".join(map(chr, [*range(0x3300, 0x3358), *range(0x3371, 0x33E0)]))  # ㌢, ㎏
_CONTINUATION_BYTES = bytes(range(0x80, 0xC0)).decode("cp1252", "ignore") + "\x81\x8d\x8f\x90\x9d"
_INLINE_TAG = rf"</?(?i:{'|'.join(sorted(_INLINE_TAGS))})\b[^<>\0]*+>"
_LINK_TARGET = r"\]\((?=https?:|www\.|[/#]|[^\s()\0]{1,200}\.[a-z]{3,4}\))[^\s()\0]++\)"
_SLASH = r"(?:[/⁄]|&frasl;|&\#8260;)"


def _decode_entity(markup: str) -> str:
    return html.unescape(html.unescape(markup)).replace("\0", " ")  # feeds often escape twice


def _normalize_compatibility(markup: str) -> str:
    return unicodedata.normalize("NFKC", markup)


def _repair_encoding(markup: str) -> str:
    """Return the character whose UTF-8 bytes were decoded as Windows-1252, giving `markup`."""
    content = b"".join(character.encode("latin-1" if character < "\u0100" else "cp1252") for character in markup)
    return content.decode("utf-8", "replace").strip(_INVISIBLE)


def _render_tag(markup: str) -> str:
    name = re.match(r"</?([A-Za-z][A-Za-z0-9:]*)", markup)
    is_text = name is not None and " " in markup and "=" not in markup  # "<Model 5 kg>"
    return _TAG_TEXT.get(name[1].lower() if name else "", markup if is_text else " ")


def _extract_digits(markup: str) -> str:
    return re.sub(r"\D", "", markup)


# For each set of opening characters: patterns, of which the first match applies, and their replacements.
# Every pattern stops at the next opener of its own kind, so an unclosed one causes no rescan.
_RULES: dict[str, list[tuple[str, str | Callable[[str], str]]]] = {
    "<": [
        (r"<!--(?:[^<\-\0]|<(?!!--)|-(?!->))*+-->", " "),
        (r"<(?i:script|style)\b[^<>\0]*+>(?:[^<\0]|<(?!/?(?i:script|style)))*+</(?i:script|style)>", "\n"),
        (rf"<(?i:sup)>\d{{1,3}}</(?i:sup)>(?={_SLASH}(?:\d|<(?i:sub)>))", lambda markup: " " + _extract_digits(markup)),
        (r"<(?i:sup)>(?:\d{1,2}|[oO])</(?i:sup)>", lambda markup: markup[5:-6].translate(_TO_SUPERSCRIPT)),
        (r"<(?i:sup)>(?=\d{1,2}/\d{1,2}</)", " "),
        # Inline tags usually separate words, but not the parts of a numeral.
        (rf"(?<=\d)(?:{_INLINE_TAG}){{1,8}}(?=[.,/]?(?:{_INLINE_TAG}){{0,8}}\d)", ""),
        (rf"(?:(?<=\d[.,/])|(?<=\s[-−])|(?<=>[.,/]))(?:{_INLINE_TAG}){{1,8}}(?=\d)", ""),
        (r"<[/!?]?[A-Za-z][^<>\0]*+>", _render_tag),
    ],
    "&": [(r"&(?:amp;)?(?:\#[0-9]{1,7}|\#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,30});", _decode_entity)],
    "\\": [
        (r"(?:\\{1,2}r)?\\{1,2}n|\\r(?![a-z])", "\n"),
        (r"\\t(?![a-z])", " "),
        (r"\\[,\"/]", lambda markup: markup[1]),
    ],
    "*": [
        (r"\*[0-9][\d.,]{0,12}\*(?![\w*])(?= [^\W\d]+\b(?!\d))", lambda markup: markup[1:-1]),
        (r"(?<=\d)\*\*(?=\d)", "*"),
        (r"\*{2,}+", ""),
    ],
    "_": [(r"(?<!\w)_++|(?<!_)_++(?!\w)", "")],
    "[": [
        (r"\[/[a-z][a-z0-9_-]*+\]|\[(?:[a-z][a-z0-9]*+_\w++|[a-z][\w-]*+(?= [\w-]++=))[^\[\]\0]*+\]", "\n"),
        (rf"\[(?=[^\[\]\0]*+{_LINK_TARGET})", " "),  # the label of a link
    ],
    "]": [(_LINK_TARGET, " ")],
    "!": [(r"!\[[^\[\]\0]*+\]\([^()\0]*+\)", " ")],
    "{": [(r"\{\{[^{}\0]*+\}\}|\{%[^{}\0]*%\}", " ")],
    "ÂÃÎâ": [
        (rf"â[€„…ˆ][{_CONTINUATION_BYTES}]|[ÂÃÎ][{_CONTINUATION_BYTES}]", _repair_encoding),
        (r"(?<![A-Z])Â(?= |&nbsp;)", ""),  # of a no-break space that was replaced later
        ("â€", "”"),  # its third byte has no character in Windows-1252, and is often dropped
    ],
    _SUPERSCRIPTS: [
        (
            rf"[{_SUPERSCRIPTS}]{{1,3}}[/⁄][{_SUBSCRIPTS}\d]{{1,3}}",
            lambda markup: " " + _normalize_compatibility(markup),
        )
    ],
    _SQUARED_UNITS: [(".", _normalize_compatibility)],
    _INVISIBLE: [(".", "")],
}
_COMPILED_RULES = {
    opener: [(re.compile(pattern), replacement) for pattern, replacement in rules]
    for openers, rules in _RULES.items()
    for opener in openers
}
OPENING_CHARACTERS = "".join(_COMPILED_RULES)
# These openers are common in plain text, and every rule of theirs needs one of the closers next.
PAIR_OPENERS, PAIR_CLOSERS = "]!{*â", "([{%*€„…ˆ0123456789"


def match_markup(text: str, start: int) -> tuple[int, str] | None:
    """Return the end offset and the rendering of the markup at `start`, or None if the characters there are text."""
    for pattern, replacement in _COMPILED_RULES[text[start]]:
        if match := pattern.match(text, start):
            rendering = replacement if isinstance(replacement, str) else replacement(match[0])
            return None if rendering == match[0] else (match.end(), rendering)
    return None


@lru_cache(maxsize=4096)
def render_by_name(markup: str) -> str | None:
    """Return the rendering of all tags or entities with the name of `markup`, or None if it needs `match_markup`."""
    name = _NAME.match(markup)
    if name is None or name[1] + name[2].lower() in _CONTEXT_DEPENDENT_NAMES:
        return None
    if name[1] == "<":
        return _TAG_TEXT.get(name[2].lower())
    match = match_markup(markup, 0)
    return match[1] if match else None
