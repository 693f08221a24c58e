"""The function words and signs of the quantity grammar. Unlisted languages use the English entries."""

from enum import IntFlag, auto
from functools import cache

import numpy as np

from latexspark.arrays.hashing import HashIndex
from latexspark.arrays.types import FloatArray, HashArray, IntArray
from latexspark.text.tokens import hash_phrases


class TokenRole(IntFlag):
    TIMES = auto()
    DASH = auto()
    SLASH = auto()
    COMMA = auto()
    DOT = auto()
    COLON = auto()
    BAR = auto()
    OPENING_BRACKET = auto()
    CLOSING_BRACKET = auto()
    APOSTROPHE = auto()
    CURRENCY = auto()
    TO = auto()
    FROM = auto()
    AND = auto()
    OR = auto()
    OF = auto()
    PER = auto()
    IN = auto()
    AXIS = auto()
    DIAMETER = auto()
    PACK = auto()
    LIMIT = auto()  # "up to", "expandable"
    FOR = auto()  # "fits", "compatible"
    RANK = auto()  # before a number, so that the "in" after it is no inch
    DETERMINER = auto()  # after "in", likewise
    NUMBER_WORD = auto()
    MULTIPLIER = auto()  # "thousand", "万"
    POINT = auto()  # "one point five"
    ZERO = auto()  # "below zero"
    PLUS = auto()
    PLUS_MINUS = auto()
    CARET = auto()
    EXPONENT = auto()
    NUMBER_SIGN = auto()
    PERCENT = auto()
    PRODUCT = auto()  # between the factors of a unit: "kg·cm"
    PREPOSITION = auto()  # one that is spelled like a unit: Polish "w", Russian "в"
    DENOMINATOR = auto()  # of a rate, and not a unit spelling: "kWh/annum"
    GARMENT_SIZE = auto()


_WORDS: dict[str, dict[TokenRole, str]] = {
    "en": {
        TokenRole.TIMES: "x * by \N{CYRILLIC SMALL LETTER HA}",
        TokenRole.DASH: "-",
        TokenRole.SLASH: "/",
        TokenRole.COMMA: ", 、",
        TokenRole.DOT: ".",
        TokenRole.COLON: ": =",
        TokenRole.BAR: "| ; •",
        TokenRole.OPENING_BRACKET: "( [",
        TokenRole.CLOSING_BRACKET: ") ]",
        TokenRole.APOSTROPHE: "'",
        TokenRole.CURRENCY: "$ ¢ € £ ¥ ₹ ₽ ₩ ₺ ₴ usd eur gbp chf",
        TokenRole.TO: "to ~ … 〜 ÷",
        TokenRole.FROM: "from between",
        TokenRole.AND: "and &",
        TokenRole.OR: "or",
        TokenRole.OF: "of",
        TokenRole.PER: "per /",
        TokenRole.IN: "in",
        TokenRole.AXIS: "w h d l b t p ø dia diam diameter wide width high height tall deep depth long length thick",
        TokenRole.DIAMETER: "dia diam diameter",
        TokenRole.PACK: "pack packs pk pkg box bx carton case set count ct pcs pc piece pieces units bag lot bundle",
        TokenRole.LIMIT: "up upto max maximum expandable upgradable upgradeable supports under over above below",
        TokenRole.FOR: "for fits fit compatible suitable",
        TokenRole.RANK: "number no # only top rated ranked",
        TokenRole.DETERMINER: "stock the a an one total each all this our your every pack box set",
        TokenRole.POINT: "point",
        TokenRole.ZERO: "zero freezing",
        TokenRole.PLUS: "+",
        TokenRole.PLUS_MINUS: "±",
        TokenRole.CARET: "^",
        TokenRole.EXPONENT: "e",
        TokenRole.NUMBER_SIGN: "# no №",
        TokenRole.PERCENT: "% ٪",
        TokenRole.PRODUCT: "- . · ⋅ • *",
        TokenRole.DENOMINATOR: "a annum d mk rev sq cu mo wk",
        TokenRole.GARMENT_SIZE: "size sizes sz us uk eu bra suit blazer waist inseam",
    },
    "fr": {
        TokenRole.TIMES: "par",
        TokenRole.TO: "à au",
        TokenRole.FROM: "de entre",
        TokenRole.AND: "et",
        TokenRole.OR: "ou",
        TokenRole.OF: "de",
        TokenRole.PER: "par",
        TokenRole.IN: "en",
        TokenRole.AXIS: "long larg haut prof longueur largeur hauteur profondeur",
        TokenRole.PACK: "lot paquet boîte pièces pièce unités sachet",
        TokenRole.LIMIT: "jusqu extensible maximale",
        TokenRole.FOR: "pour",
        TokenRole.POINT: "virgule",
        TokenRole.GARMENT_SIZE: "taille pointure",
    },
    "es": {
        TokenRole.TIMES: "por",
        TokenRole.TO: "a hasta",
        TokenRole.FROM: "de desde entre",
        TokenRole.AND: "y",
        TokenRole.OR: "o u",
        TokenRole.OF: "de",
        TokenRole.PER: "por",
        TokenRole.IN: "en",
        TokenRole.AXIS: "ancho alto largo fondo profundidad",
        TokenRole.PACK: "paquete caja juego piezas unidades uds und",
        TokenRole.LIMIT: "hasta ampliable expandible máximo máxima",
        TokenRole.FOR: "para",
        TokenRole.POINT: "coma punto",
        TokenRole.ZERO: "cero",
        TokenRole.GARMENT_SIZE: "talla",
    },
    "it": {
        TokenRole.TO: "a ai",
        TokenRole.FROM: "da dai tra",
        TokenRole.AND: "e",
        TokenRole.OR: "o oppure",
        TokenRole.OF: "da di",
        TokenRole.AXIS: "larghezza altezza lunghezza profondità",
        TokenRole.PACK: "confezione pacco scatola pezzi pz",
        TokenRole.LIMIT: "fino espandibile massimo massima",
        TokenRole.FOR: "per compatibile compatibili adatto adatta",
        TokenRole.POINT: "virgola",
        TokenRole.GARMENT_SIZE: "taglia tg",
    },
    "de": {
        TokenRole.TO: "bis",
        TokenRole.FROM: "von zwischen",
        TokenRole.AND: "und",
        TokenRole.OR: "oder",
        TokenRole.OF: "mit à",
        TokenRole.PER: "pro je",
        TokenRole.AXIS: "breit breite hoch höhe tief tiefe lang länge",
        TokenRole.PACK: "er packung stück stk teilig tlg",
        TokenRole.LIMIT: "bis erweiterbar maximal",
        TokenRole.FOR: "für passend kompatibel",
        TokenRole.POINT: "komma",
        TokenRole.ZERO: "null",
        TokenRole.DENOMINATOR: "u",
        TokenRole.GARMENT_SIZE: "größe grösse gr",
    },
    "pt": {
        TokenRole.TIMES: "por",
        TokenRole.TO: "a até",
        TokenRole.OR: "ou",
        TokenRole.AND: "e",
        TokenRole.OF: "de com",
        TokenRole.PER: "por",
        TokenRole.IN: "em",
        TokenRole.PACK: "pacote caixa kit fardo peças unidades",
        TokenRole.GARMENT_SIZE: "tamanho tam",
    },
    "nl": {
        TokenRole.TIMES: "bij",
        TokenRole.TO: "tot à",
        TokenRole.OR: "of",
        TokenRole.AND: "en",
        TokenRole.OF: "van",
        TokenRole.PACK: "doos stuks verpakking",
        TokenRole.GARMENT_SIZE: "maat",
    },
    "sv": {TokenRole.TO: "till", TokenRole.OR: "eller", TokenRole.AND: "och", TokenRole.CURRENCY: "kr"},
    "da": {TokenRole.TO: "til", TokenRole.OR: "eller", TokenRole.AND: "og", TokenRole.CURRENCY: "kr"},
    "nb": {TokenRole.TO: "til", TokenRole.OR: "eller", TokenRole.AND: "og", TokenRole.CURRENCY: "kr"},
    "pl": {
        TokenRole.TO: "do",
        TokenRole.OR: "lub albo",
        TokenRole.AND: "i",
        TokenRole.PER: "na",
        TokenRole.PREPOSITION: "w",
        TokenRole.CURRENCY: "zł pln",
        TokenRole.GARMENT_SIZE: "rozmiar",
    },
    "cs": {TokenRole.TO: "do až", TokenRole.OR: "nebo", TokenRole.PREPOSITION: "v s", TokenRole.CURRENCY: "kč"},
    "tr": {TokenRole.TO: "ila ile", TokenRole.OR: "veya", TokenRole.AND: "ve", TokenRole.GARMENT_SIZE: "beden"},
    "ru": {
        TokenRole.TIMES: "на",
        TokenRole.TO: "до",
        TokenRole.FROM: "от",
        TokenRole.OR: "или",
        TokenRole.AND: "и",
        TokenRole.PER: "в",
        TokenRole.AXIS: "д ш длина ширина высота глубина",
        TokenRole.PACK: "шт штук упаковка набор",
        TokenRole.ZERO: "нуля",
        TokenRole.PREPOSITION: "в с",
        TokenRole.DENOMINATOR: "сут сутки",
        TokenRole.CURRENCY: "руб",
    },
    "uk": {TokenRole.TO: "до", TokenRole.OR: "або", TokenRole.PREPOSITION: "в", TokenRole.CURRENCY: "грн"},
    "ar": {TokenRole.TO: "إلى الى", TokenRole.OR: "أو"},
    "zh": {TokenRole.TO: "至 到", TokenRole.OR: "或", TokenRole.AXIS: "长 長 宽 寬 高 深 厚 度 直 径 徑 约 約"},
    "ja": {TokenRole.AXIS: "幅 横 縦 奥 行 き 高 長 深 厚 さ み 直 径 約"},
    "ko": {TokenRole.AXIS: "가로 세로 높이 폭 깊이 길이 두께"},
}

_ONE_TO_TWELVE = {
    "en": "one two three four five six seven eight nine ten eleven twelve",
    "fr": "un deux trois quatre cinq six sept huit neuf dix onze douze",
    "es": "un dos tres cuatro cinco seis siete ocho nueve diez once doce",
    "it": "un due tre quattro cinque sei sette otto nove dieci undici dodici",
    "de": "ein zwei drei vier fünf sechs sieben acht neun zehn elf zwölf",
}
_TWENTY_TO_NINETY = {
    "en": "twenty thirty forty fifty sixty seventy eighty ninety",
    "fr": "vingt trente quarante cinquante soixante",
    "es": "veinte treinta cuarenta cincuenta sesenta setenta ochenta noventa",
    "it": "venti trenta quaranta cinquanta sessanta settanta ottanta novanta",
    "de": "zwanzig dreißig vierzig fünfzig sechzig siebzig achtzig neunzig",
}
_OTHER_NUMBERS = {"en": {"dozen": 12, "fifteen": 15}}
_CJK_MULTIPLIERS = {1e3: "千", 1e4: "万 萬", 1e8: "亿 億"}
_MULTIPLIERS = {
    "en": {1e2: "hundred", 1e3: "k thousand", 1e5: "lakh", 1e6: "million millions", 1e9: "billion"},
    "fr": {1e2: "cent cents", 1e3: "mille"},
    "es": {1e2: "ciento", 1e3: "mil", 1e6: "millón millones"},
    "pt": {1e3: "mil", 1e6: "milhão milhões"},
    "it": {1e3: "mila", 1e6: "milione milioni"},
    "de": {1e3: "tausend tsd", 1e6: "millionen mio"},
    "nl": {1e3: "duizend", 1e6: "miljoen"},
    "pl": {1e3: "tys tysięcy tysiące", 1e6: "mln"},
    "tr": {1e3: "bin", 1e6: "milyon"},
    "ru": {1e3: "тыс тысяч тысячи", 1e6: "млн"},
    "uk": {1e3: "тис", 1e6: "млн"},
    "ar": {1e3: "ألف آلاف", 1e6: "مليون"},
    "zh": _CJK_MULTIPLIERS,
    "ja": _CJK_MULTIPLIERS,
    "ko": {1e3: "천", 1e4: "만", 1e8: "억"},
}


class FunctionWordLexicon:
    """The roles of the function words, signs and number words of one language."""

    def __init__(self, language: str) -> None:
        numbers = {word: index + 1 for index, word in enumerate(_ONE_TO_TWELVE.get(language, "").split())}
        numbers |= {word: 10 * index + 20 for index, word in enumerate(_TWENTY_TO_NINETY.get(language, "").split())}
        numbers |= _OTHER_NUMBERS.get(language, {})
        entries: list[tuple[str, TokenRole, float]] = [(word, TokenRole.NUMBER_WORD, numbers[word]) for word in numbers]
        for factor, words in [*_MULTIPLIERS["en"].items(), *_MULTIPLIERS.get(language, {}).items()]:
            entries += [(word, TokenRole.MULTIPLIER, factor) for word in words.split()]
        for role, words in [*_WORDS["en"].items(), *_WORDS.get(language, {}).items()]:
            entries += [(word, role, 0) for word in words.split()]
        entry_words, roles, values = zip(*entries, strict=True)
        hashes = hash_phrases(entry_words)
        self._index = HashIndex(hashes)
        self._values = np.array([*values, 0], float)
        self._roles = np.zeros(len(entries) + 1, np.int64)
        np.bitwise_or.at(self._roles, self._index.find_indices(hashes), roles)

    def find_roles(self, token_hash: HashArray) -> IntArray:
        """Return the `TokenRole` bits of each token."""
        return self._index.find_values(self._roles, token_hash)

    def find_values(self, token_hash: HashArray) -> FloatArray:
        """Return the value of each number word or multiplier."""
        return self._values.take(self._index.find_indices(token_hash))


@cache
def get_function_word_lexicon(language: str) -> FunctionWordLexicon:
    return FunctionWordLexicon(language)
