"""Text that is about the shop, and not about the product."""

from collections.abc import Iterator
from functools import cache
from itertools import chain

from latexspark.keyphrases.corpus import Corpus
from latexspark.keyphrases.document import Document, term_of
from latexspark.keyphrases.language import Language

_MIN_ROWS = 5
_SENTENCE_SHARE = 0.02
_LABEL_SHARE = 0.02
_WORDING_SHARE = 0.5
_MAX_TITLE_SHARE = 0.05

# Sellers put these in titles too, where no count tells them from a kind of product.
_SHOP_TALK = {
    "de": "kostenloser versand, gratis versand, versandkostenfrei, kostenlose lieferung, schnelle lieferung",
    "en": """free shipping, free-shipping, fast shipping, ships free, free delivery, fast delivery, free returns,
        easy returns, return policy, money back guarantee, money-back guarantee, satisfaction guaranteed, best price,
        lowest price, great price, price comparison, shopping comparison, best seller, hot sale, brand new,
        limited time offer, add to cart""",
    "es": "envío gratis, envío gratuito, envío rápido, devolución gratis, mejor precio",
    "fr": "livraison gratuite, livraison offerte, livraison rapide, retour gratuit, meilleur prix",
    "it": "spedizione gratuita, spedizione gratis, consegna gratuita, reso gratuito, miglior prezzo",
    "nl": "gratis verzending, gratis bezorging",
    "pt": "frete grátis, envio grátis, portes grátis",
}


def boilerplate_places(document: Document, corpus: Corpus, ignore: tuple[str, ...]) -> Iterator[int]:
    return chain(_repeated_sentences(document, corpus), _labels(document, corpus), _listed(document, ignore))


def is_template_wording(term: str, document: Document, corpus: Corpus, share: float = _WORDING_SHARE) -> bool:
    """Many rows say it, and hardly a title does."""
    usage = corpus[term]
    return usage.in_title < _MAX_TITLE_SHARE * usage.rows and usage.rows >= _many_rows(document, corpus, share)


def _many_rows(document: Document, corpus: Corpus, share: float) -> float:
    # Rows that open as this one does are its copies, and prove nothing.
    copies = corpus[document.sentence_terms[0]].rows if any(document.stems[: document.title_end]) else 1
    return max(_MIN_ROWS, share * corpus.size, 2 * copies)


def _repeated_sentences(document: Document, corpus: Corpus) -> Iterator[int]:
    many = _many_rows(document, corpus, _SENTENCE_SHARE)
    repeated = [corpus[term].rows >= many for term in document.sentence_terms]
    return (at for at, sentence in enumerate(document.sentence_of) if repeated[sentence])


def _labels(document: Document, corpus: Corpus) -> Iterator[int]:
    """The left side of a specification, as in "Model number: X100"."""
    for colon in (at for at, word in enumerate(document.words) if word == ":"):
        start = colon
        while document.stems[start - 1] and colon - start < document.max_words:
            start -= 1
        if start < colon and is_template_wording(document.term(start, colon), document, corpus, _LABEL_SHARE):
            yield from range(start, colon)


def _listed(document: Document, ignore: tuple[str, ...]) -> Iterator[int]:
    for stems in _listed_stems(document.language, ignore, document.groups_words):
        for start in document.places.get(stems[0], ()):
            if document.stems[start : start + len(stems)] == stems:
                yield from range(start, start + len(stems))


@cache
def _listed_stems(language: Language, ignore: tuple[str, ...], groups_words: bool) -> list[list[str]]:
    phrases = [*_SHOP_TALK.get(language.code, "").split(","), *ignore]
    return [term_of(phrase, language, groups_words).split(" ") for phrase in phrases]
