"""The ranking that needs no labels."""

from latexspark.keyphrases.candidates import Candidate
from latexspark.keyphrases.document import Document

_SIZE_WEIGHTS = {1: 0.3, 2: 1.0, 3: 1.0}
_FRAGMENT_WEIGHT = 0.3  # of a single word that a better phrase contains


def salience(candidate: Candidate, document: Document) -> float:
    """TF-IDF, favouring noun phrases of two or three words that come early and stand on their own."""
    free = 1.1 - max(candidate.bound_left, candidate.bound_right)
    whole = candidate.whole + 0.1
    if candidate.in_title:  # a product's title runs its phrases together
        free, whole = max(free, 0.8 - 0.3 * candidate.bound_right), max(whole, 0.7)
    return (
        (len(candidate.starts) * free) ** 0.7
        * (candidate.idf + 0.5)
        * (100 / (100 + candidate.starts[0])) ** 0.7
        * whole**0.5
        * (1 + candidate.cohesion)
        * _SIZE_WEIGHTS.get(candidate.size, 0.5)
        * (2 if candidate.in_title else 1)
        * (0.3 if candidate.has_connector and not document.language.noun_leads else 1)
    )


def rank(candidates: list[Candidate], document: Document) -> dict[str, float]:
    """The noun phrases' scores. A phrase whose every use overlaps a better phrase is left out."""
    scored = [(salience(found, document), found) for found in candidates if found.noun_phrase >= 0.5]
    scores = {}
    taken: set[int] = set()
    ranked_words: set[str] = set()
    for score, found in sorted(scored, key=lambda pair: -pair[0]):
        uses = [range(start, start + found.size) for start in found.starts]
        if any(map(taken.isdisjoint, uses)):
            scores[found.term] = score * (_FRAGMENT_WEIGHT if found.term in ranked_words else 1)
            ranked_words.update(found.term.split(" "))
            taken.update(*uses)
    return scores
