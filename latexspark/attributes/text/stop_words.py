"""The articles, pronouns, prepositions and auxiliaries with which a sentence, but hardly a value, begins or ends."""

from functools import cache

from latexspark.arrays.hashing import HashIndex
from latexspark.text.tokens import hash_phrases

_STOP_WORDS = {
    "en": "a an the this that these those it its our your their my we you they each every some any and or but of for "
    "with from to at by as in on is are was has have will can if when whether what how why there here",
    "fr": "un une le la les l des du de d ce cet cette ces c il elle ils elles nous vous notre nos votre vos son sa "
    "ses leur chaque tout toute et ou mais pour avec dans sur par en à au aux est sont qui que si voici grâce",
    "es": "un una unos unas el la los las lo del de este esta estos estas ese esa nuestro nuestra nuestros nuestras su "
    "sus tu tus cada todo toda y o pero para por con en a al es son que si se gracias",
    "it": "un una uno il lo la l i gli le del della dei delle di da questo questa questi queste nostro nostra suo sua "
    "tuo tua ogni e o ma per con in su a al alla nel nella è sono che se si grazie",
    "de": "ein eine einer einen einem der die das den dem des dieser diese dieses unser unsere ihr ihre sie es wir "
    "jeder jede und oder aber für mit von aus zu zum zur in im auf bei ist sind hat ob wenn dank",
}


@cache
def get_stop_words(language: str | None) -> HashIndex:
    """Return the stop words of `language`, or for None those of all languages."""
    words = " ".join(_STOP_WORDS.values()) if language is None else _STOP_WORDS.get(language, "")
    return HashIndex(hash_phrases(words.split()))
