"""The phrases that show that a nearby value is not the product's own. Unlisted languages use the English entries.

In a phrase, `0` matches any numeral and `$` any currency. Phrases are separated by commas.
"""

from enum import IntFlag, auto
from typing import NamedTuple


class ContextCue(IntFlag):
    """The values are hashed into stored models and must not change."""

    NEGATION = auto()  # "no leather", "latex-free", "wood effect"
    EXCLUSION = auto()  # "sold separately"
    COMPATIBILITY = auto()  # "fits", "replaces"
    LOAD = auto()  # "holds up to"
    COMPARISON = auto()  # "lighter than"
    REFERENCE_AMOUNT = auto()  # "per 100 g", "serving size"
    SHIPPING = auto()  # "shipping weight", "orders over"
    MINOR_COMPONENT = auto()  # "5% elastane", "leather trim"
    PART_NUMBER = auto()  # "ref. AB-12-W"
    MODEL_NAME = auto()  # "GT 40 V"
    LIMIT = auto()  # "up to"
    PURPOSE = auto()  # "for"
    DISTANT_NEGATION = auto()  # "without battery 4 Ah", but also "without gluten 500 g"


class CueRule(NamedTuple):
    cue: ContextCue
    max_distance: int  # content words between the phrase and the value
    phrases: str


SENTENCE_DISTANCE = 99
"""A rule with this `max_distance` also applies across commas and other numbers."""

NO_CUE = ContextCue(0)
"""The longest phrase at a position applies, so a rule with this cue exempts "not only" from "not"."""


class LanguageRules(NamedTuple):
    preceding: list[CueRule]
    following: list[CueRule]
    stop_words: str  # not counted in a distance
    disjunctions: str  # the word before one is not counted: "no latex or wool"
    contrasts: str  # end a clause


_C = ContextCue
_PRICE_PRECEDING = "$ 0 /, $ /"
_PRICE_FOLLOWING = "= $, = 0 $"
_PART_LABELS = "sku, mpn, ean, upc, p/n"

RULES = {
    "en": LanguageRules(
        preceding=[
            CueRule(NO_CUE, 0, "not only, not just, no more than, one size fits, per pack, per box, per case"),
            CueRule(
                _C.NEGATION,
                0,
                "no, not, non, nor, neither, never, zero, without, w/o, free from, free of, n't, doesn't, don't, "
                "isn't, cannot, lacks, lacking, faux, fake, imitation, mock, simulated, looks like, feels like, "
                "look of, feel of",
            ),
            CueRule(_C.DISTANT_NEGATION, 2, "no, not, without, free from, free of"),
            CueRule(_C.NEGATION, 1, "instead of, rather than, alternative to, in place of, substitute for, unlike"),
            CueRule(
                _C.EXCLUSION,
                3,
                "sold without, supplied without, comes without, ships without, shipped without, delivered without, "
                "not include, doesn't include, not included:, not supplied:, not come with, doesn't come with, "
                "not supplied with, sold separately:, available separately:, also available, excludes, excluding, "
                "you will need, you'll need, you need, add your own, use your own, upgrade to, pair it with",
            ),
            CueRule(_C.EXCLUSION, 1, "optional, requires, needs, separate, recommended, we recommend"),
            CueRule(
                _C.COMPATIBILITY,
                3,
                "compatible with, compatibility, works with, for use with, for use in, for use on, use with, "
                "used with, suitable for, designed for, made for, intended for, replaces, replacement for, "
                "to fit, fits, accepts, accommodates, connects to, attaches to, mounts on",
            ),
            CueRule(_C.COMPATIBILITY, 1, "compatible, supports, expandable, upgradable, upgradeable, suits, takes"),
            CueRule(
                _C.LOAD,
                3,
                "holds, can hold, will hold, holding, supports, can support, will support, supporting, carries, "
                "can carry, will carry, bears, can bear, withstands, withstand, lifts, can lift, can handle, "
                "copes with, takes, can take, load, loads, payload, capacity, "
                "rated for, rated to, tested to, weight limit, user weight, max weight, maximum weight, users, up to",
            ),
            CueRule(
                _C.COMPARISON,
                3,
                "than, compared to, compared with, comparable to, versus, vs, equivalent, equal to, equals, "
                "similar to, as much as, as good as, as powerful as, as bright as, as strong as, like a, like an, "
                "rivals, outperforms, previous, predecessor, older, competing, competitors, down from, up from, "
                "power of a, performance of a, your old, twice the, half the",
            ),
            CueRule(_C.COMPARISON, 5, "same power, same performance, same output, same results"),
            CueRule(_C.REFERENCE_AMOUNT, 0, f"per, every, values /, {_PRICE_PRECEDING}"),
            CueRule(_C.REFERENCE_AMOUNT, 2, "serving, portion, dose, dosage, unit price, daily intake, of which"),
            CueRule(_C.REFERENCE_AMOUNT, SENTENCE_DISTANCE, "nutrition per, nutrition:, nutritional, typical values"),
            CueRule(_C.REFERENCE_AMOUNT, SENTENCE_DISTANCE, "nutrition facts, per serving:, per 0 g:, per 0 ml:"),
            CueRule(_C.SHIPPING, 1, "shipping weight, gross weight, package weight, packed weight, boxed weight"),
            CueRule(_C.SHIPPING, 1, "orders over, orders above, orders of, minimum order, parcel"),
            CueRule(_C.MINOR_COMPONENT, 0, "lining, lined with, trim, trimmed with, traces of, hint of, touch of"),
            CueRule(_C.PART_NUMBER, 0, f"part number, part no, model number, model no, item no, {_PART_LABELS}"),
            CueRule(_C.PART_NUMBER, 0, "ref, reference, code, article, item number, serial number"),
            CueRule(_C.PART_NUMBER, 1, "item code, product code, order code, part code"),
            CueRule(_C.LIMIT, 1, "up to, upto, max, maximum, over, under, above, below, at least"),
            CueRule(_C.PURPOSE, 3, "for"),
        ],
        following=[
            CueRule(NO_CUE, 0, "free shipping, free delivery, free returns, free postage, free range, free standing"),
            CueRule(_C.NEGATION, 0, "free, -like, look, effect, imitation, substitute, alternative, : no, : none"),
            CueRule(
                _C.EXCLUSION,
                3,
                "not included, not supplied, not provided, not incl, isn't included, aren't included, not part of, "
                "sold separately, available separately, purchased separately, "
                "not in the box, separately, sold apart, excluded, extra cost, costs extra, optional extra, "
                "is optional, is required, is needed, is recommended, also available, on request",
            ),
            CueRule(_C.EXCLUSION, 3, "be ordered, be bought, be purchased, to buy, to purchase, as an accessory"),
            CueRule(_C.EXCLUSION, 1, "optional, required, recommended"),
            CueRule(_C.LOAD, 1, "load, payload, capacity, limit, per shelf"),
            CueRule(_C.COMPARISON, 0, "lighter, heavier, longer, shorter, wider, thinner, larger, smaller"),
            CueRule(_C.COMPARISON, 0, "less, more than, equivalent, equiv, replacement"),
            CueRule(_C.REFERENCE_AMOUNT, 2, "per 0, per serving, per portion, per day, per dose, in every, in each"),
            CueRule(_C.REFERENCE_AMOUNT, 0, f"serving, portion, provides, {_PRICE_FOLLOWING}"),
            CueRule(_C.REFERENCE_AMOUNT, 0, "protein, fat, fibre, fiber, sugars, carbs, carbohydrate, carbohydrates"),
            CueRule(_C.MINOR_COMPONENT, 0, "lining, lined, trim, trims, accents, details, detailing, piping"),
        ],
        stop_words="a an the any of with from in on to at is are be it its our your this that and or made contain "
        "contains include includes have has use uses using real genuine added extra spare about approx only just",
        disjunctions="or nor",
        contrasts="but however whereas while yet",
    ),
    "fr": LanguageRules(
        preceding=[
            CueRule(NO_CUE, 0, "non seulement, pas seulement, sans fil, pas cher, par lot, par paquet"),
            CueRule(_C.NEGATION, 0, "sans, pas, aucun, aucune, ni, non, jamais, zéro, exempt, exempte, dépourvu"),
            CueRule(_C.NEGATION, 0, "dépourvue, faux, fausse, imitation, simili, effet, aspect, façon"),
            CueRule(_C.DISTANT_NEGATION, 2, "sans, pas, aucun, aucune"),
            CueRule(_C.NEGATION, 1, "au lieu de, plutôt que, alternative au, alternative à, contrairement"),
            CueRule(
                _C.EXCLUSION,
                3,
                "vendu sans, vendue sans, livré sans, livrée sans, fourni sans, fournie sans, n'inclut pas, "
                "ne comprend pas, non inclus:, non fourni:, en option:, nécessite, requiert, prévoir, "
                "existe aussi, existe également, également disponible",
            ),
            CueRule(
                _C.COMPATIBILITY,
                3,
                "compatible, compatibles, compatibilité, convient, adapté, adaptée, s'adapte, conçu pour, conçue pour, "
                "fonctionne avec, s'utilise avec, utiliser avec, remplace, accepte, extensible, prend en charge",
            ),
            CueRule(_C.LOAD, 3, "supporte, supporter, supportant, supporté, charge, capacité, résiste, soulève, jusqu"),
            CueRule(_C.LOAD, 3, "poids max, poids maximal, poids maximum, utilisateur"),
            CueRule(
                _C.COMPARISON,
                3,
                "qu'un, qu'une, par rapport, comparé, comparée, comparable, équivalent, "
                "équivalente, équivaut, comme un, comme une, précédent, précédente, ancien modèle, plus de, moins de",
            ),
            CueRule(_C.COMPARISON, 5, "même puissance, mêmes performances, puissance d'un, puissance d'une"),
            CueRule(_C.REFERENCE_AMOUNT, 0, f"par, pour, $ les, $ le, valeurs /, {_PRICE_PRECEDING}"),
            CueRule(_C.REFERENCE_AMOUNT, 2, "portion, dose, prix au, prix unitaire, dont"),
            CueRule(_C.REFERENCE_AMOUNT, SENTENCE_DISTANCE, "nutritionnelles, nutritionnelle, pour 0 g:, pour 0 ml:"),
            CueRule(_C.SHIPPING, 1, "poids brut, poids du colis, poids d'expédition, poids emballé, commandes de"),
            CueRule(_C.MINOR_COMPONENT, 0, "doublure, doublé, doublée, finitions, détails, bordure, traces"),
            CueRule(_C.PART_NUMBER, 0, f"réf, référence, code, article, numéro de pièce, {_PART_LABELS}"),
            CueRule(_C.LIMIT, 1, "jusqu, max, maximum, maximale, au moins"),
            CueRule(_C.PURPOSE, 3, "pour"),
        ],
        following=[
            CueRule(_C.NEGATION, 0, ": non, : aucun"),
            CueRule(
                _C.EXCLUSION,
                3,
                "non inclus, non incluse, non incluses, non fourni, non fournie, non fournis, non fournies, "
                "non compris, non comprise, non livré, non livrée, pas inclus, pas incluse, pas fourni, pas fournie, "
                "vendu séparément, vendue séparément, vendus séparément, "
                "séparément, en option, en supplément, vendu à part, vendue à part, à acheter, à commander",
            ),
            CueRule(_C.EXCLUSION, 1, "requis, requise, recommandé, recommandée, optionnel, optionnelle"),
            CueRule(_C.LOAD, 1, "charge, par étagère"),
            CueRule(_C.COMPARISON, 0, "de moins, de plus, plus léger, plus lourd, équivalent"),
            CueRule(_C.REFERENCE_AMOUNT, 2, "pour 0, par portion, par jour, par dose"),
            CueRule(_C.REFERENCE_AMOUNT, 0, f"protéines, lipides, glucides, fibres, sucres, {_PRICE_FOLLOWING}"),
        ],
        stop_words="le la les l un une de d du des à au aux en avec et ou est sont ce cette son sa votre contient "
        "véritable environ seulement n",
        disjunctions="ou ni",
        contrasts="mais cependant tandis",
    ),
    "es": LanguageRules(
        preceding=[
            CueRule(NO_CUE, 0, "no solo, sin cable, sin cables, por paquete, por caja"),
            CueRule(_C.NEGATION, 0, "sin, no, ni, ningún, ninguna, nada, nunca, libre de, exento, exenta, carece"),
            CueRule(_C.NEGATION, 0, "imitación, símil, falso, falsa, efecto, aspecto"),
            CueRule(_C.DISTANT_NEGATION, 2, "sin, no, libre de"),
            CueRule(_C.NEGATION, 1, "en lugar de, en vez de, alternativa al, alternativa a, a diferencia"),
            CueRule(
                _C.EXCLUSION,
                3,
                "vende sin, vendido sin, vendida sin, entrega sin, suministra sin, viene sin, no incluye, no trae, "
                "no se incluye, no viene con, no incluido:, requiere, necesita, también disponible",
            ),
            CueRule(
                _C.COMPATIBILITY,
                3,
                "compatible, compatibles, compatibilidad, apto para, apta para, adecuado para, adecuada para, "
                "diseñado para, diseñada para, funciona con, usar con, se adapta, sustituye, reemplaza, admite, "
                "ampliable, expandible",
            ),
            CueRule(_C.LOAD, 3, "soporta, soportar, soportado, aguanta, resiste, carga, capacidad, levanta, hasta"),
            CueRule(_C.LOAD, 3, "peso máximo, usuario"),
            CueRule(
                _C.COMPARISON,
                3,
                "que un, que una, frente a, comparado, comparada, comparable, en comparación, "
                "equivalente, equivale, como un, como una, modelo anterior, más de, menos de",
            ),
            CueRule(_C.COMPARISON, 5, "misma potencia, mismo rendimiento, potencia de un, potencia de una"),
            CueRule(_C.REFERENCE_AMOUNT, 0, f"por, cada, $ los, valores /, {_PRICE_PRECEDING}"),
            CueRule(_C.REFERENCE_AMOUNT, 2, "ración, porción, dosis, precio unitario, de las cuales, de los cuales"),
            CueRule(_C.REFERENCE_AMOUNT, SENTENCE_DISTANCE, "nutricional, nutricionales, por 0 g:, por 0 ml:"),
            CueRule(_C.SHIPPING, 1, "peso bruto, peso del paquete, peso de envío, pedidos superiores, pedidos de"),
            CueRule(_C.MINOR_COMPONENT, 0, "forro, forrado, forrada, ribete, detalles, trazas"),
            CueRule(_C.PART_NUMBER, 0, f"ref, referencia, código, número de pieza, número de parte, {_PART_LABELS}"),
            CueRule(_C.LIMIT, 1, "hasta, máx, máximo, máxima, al menos"),
            CueRule(_C.PURPOSE, 3, "para"),
        ],
        following=[
            CueRule(_C.NEGATION, 0, ": no, : ninguno"),
            CueRule(
                _C.EXCLUSION,
                3,
                "no incluido, no incluida, no incluidos, no incluidas, no se incluye, no está incluido, "
                "no está incluida, no suministrado, no suministrada, por separado, aparte, se vende por separado",
            ),
            CueRule(_C.EXCLUSION, 1, "opcional, opcionales, recomendado, recomendada"),
            CueRule(_C.LOAD, 1, "carga, por estante"),
            CueRule(_C.COMPARISON, 0, "menos, más ligero, más ligera, más pesado, más que, equivalente"),
            CueRule(_C.REFERENCE_AMOUNT, 2, "por 0, por cada, por ración, por porción, al día, por dosis"),
            CueRule(_C.REFERENCE_AMOUNT, 0, f"proteínas, proteína, grasas, fibra, azúcares, {_PRICE_FOLLOWING}"),
        ],
        stop_words="el la los las un una de del al en con y o es son este esta su tu contiene tiene lleva hecho "
        "hecha auténtico auténtica aprox solo",
        disjunctions="o ni",
        contrasts="pero sino aunque mientras",
    ),
    "it": LanguageRules(
        preceding=[
            CueRule(NO_CUE, 0, "non solo, senza fili, senza filo, per confezione"),
            CueRule(_C.NEGATION, 0, "senza, non, no, né, nessun, nessuna, niente, mai, privo, priva, privi, esente"),
            CueRule(_C.NEGATION, 0, "finto, finta, imitazione, simil, effetto"),
            CueRule(_C.DISTANT_NEGATION, 2, "senza, non, privo, priva"),
            CueRule(_C.NEGATION, 1, "invece di, anziché, al posto, alternativa al, alternativa alla, a differenza"),
            CueRule(
                _C.EXCLUSION,
                3,
                "venduto senza, venduta senza, fornito senza, fornita senza, non include, non comprende, "
                "non incluso:, richiede, necessita, disponibile anche, si consiglia, consigliamo",
            ),
            CueRule(
                _C.COMPATIBILITY,
                3,
                "compatibile, compatibili, compatibilità, adatto, adatta, adatti, adatte, progettato per, "
                "progettata per, funziona con, usare, utilizzare, utilizzabile con, sostituisce, ricambio per, "
                "accetta, espandibile",
            ),
            CueRule(_C.LOAD, 3, "regge, sostiene, supporta, sopporta, carico, portata, capacità, solleva, fino"),
            CueRule(_C.LOAD, 3, "peso massimo, utente"),
            CueRule(
                _C.COMPARISON,
                3,
                "rispetto, paragonabile, paragonabili, confronto, equivalente, equivalenti, equivale, come un, "
                "come una, pari a un, pari a una, quella di, quelle di, quello di, modello precedente, più di, meno di",
            ),
            CueRule(_C.COMPARISON, 5, "stessa potenza, stesse prestazioni, potenza di un, potenza di una"),
            CueRule(_C.COMPARISON, 5, "prestazioni di un, prestazioni di una"),
            CueRule(_C.REFERENCE_AMOUNT, 0, f"per, ogni, valori /, {_PRICE_PRECEDING}"),
            CueRule(_C.REFERENCE_AMOUNT, 2, "porzione, dose, prezzo al, prezzo unitario, di cui"),
            CueRule(_C.REFERENCE_AMOUNT, SENTENCE_DISTANCE, "nutrizionali, nutrizionale, per 0 g:, per 0 ml:"),
            CueRule(_C.SHIPPING, 1, "peso lordo, peso del pacco, peso di spedizione, ordini superiori, ordini oltre"),
            CueRule(_C.MINOR_COMPONENT, 0, "fodera, foderato, foderata, finiture, dettagli, inserti, tracce"),
            CueRule(_C.PART_NUMBER, 0, f"rif, riferimento, codice, cod, articolo, {_PART_LABELS}"),
            CueRule(_C.LIMIT, 1, "fino, max, massimo, massima, oltre, almeno"),
            CueRule(_C.PURPOSE, 3, "per"),
        ],
        following=[
            CueRule(_C.NEGATION, 0, "free, : no, : nessuno"),
            CueRule(
                _C.EXCLUSION,
                3,
                "non incluso, non inclusa, non inclusi, non incluse, non è incluso, non è inclusa, non compreso, "
                "non compresa, non fornito, non fornita, non in dotazione, escluso, esclusa, esclusi, escluse, "
                "venduto separatamente, venduta separatamente, separatamente, a parte",
            ),
            CueRule(_C.EXCLUSION, 1, "opzionale, optional, consigliato, consigliata"),
            CueRule(_C.LOAD, 1, "carico, portata, per ripiano"),
            CueRule(_C.COMPARISON, 0, "in meno, in più, più leggero, più leggera, più pesante, equivalente"),
            CueRule(_C.REFERENCE_AMOUNT, 2, "per 0, ogni 0, per porzione, al giorno, per dose"),
            CueRule(_C.REFERENCE_AMOUNT, 0, f"proteine, grassi, fibre, zuccheri, carboidrati, {_PRICE_FOLLOWING}"),
        ],
        stop_words="il lo la l i gli le un uno una di da del della dei delle al alla in con e o sono questo questa "
        "suo sua contiene ha vera vero circa solo ben",
        disjunctions="o né",
        contrasts="ma però mentre tuttavia",
    ),
    "de": LanguageRules(
        preceding=[
            CueRule(NO_CUE, 0, "nicht nur, ohne kabel, pro packung"),
            CueRule(_C.NEGATION, 0, "ohne, kein, keine, keinen, keinem, keinerlei, nicht, weder, noch, nie, frei von"),
            CueRule(_C.DISTANT_NEGATION, 2, "ohne, kein, keine, keinen, frei von"),
            CueRule(_C.NEGATION, 1, "statt, anstatt, anstelle, alternative zu, anders als, im gegensatz"),
            CueRule(
                _C.EXCLUSION,
                3,
                "lieferung ohne, geliefert ohne, verkauf ohne, erfolgt ohne, nicht enthalten:, benötigt, erfordert, "
                "auch erhältlich, optional, exklusive, exkl",
            ),
            CueRule(
                _C.COMPATIBILITY,
                3,
                "kompatibel, passend, passt, geeignet für, entwickelt für, funktioniert mit, verwendung mit, "
                "verwendbar mit, ersetzt, ersatz für, unterstützt, erweiterbar",
            ),
            CueRule(
                _C.LOAD,
                3,
                "trägt, hält, hebt, belastbar, belastbarkeit, belastung, tragkraft, traglast, tragfähigkeit, last, "
                "nutzlast, zuladung, benutzergewicht, körpergewicht, bis",
            ),
            CueRule(
                _C.COMPARISON,
                3,
                "als ein, als eine, als der, als die, als das, mehr als, weniger als, wie ein, wie eine, vergleich, "
                "verglichen, vergleichbar, gegenüber, entspricht, vorgänger, vorgängermodell",
            ),
            CueRule(_C.COMPARISON, 5, "gleiche leistung, dieselbe leistung, leistung eines, leistung einer"),
            CueRule(_C.REFERENCE_AMOUNT, 0, f"pro, je, nährwerte /, {_PRICE_PRECEDING}"),
            CueRule(_C.REFERENCE_AMOUNT, 2, "portion, portionsgröße, dosis, tagesdosis, grundpreis, davon"),
            CueRule(_C.REFERENCE_AMOUNT, SENTENCE_DISTANCE, "nährwerte, nährwertangaben, pro 0 g:, je 0 g:"),
            CueRule(_C.SHIPPING, 1, "versandgewicht, bruttogewicht, paketgewicht, bestellungen ab, bestellungen über"),
            CueRule(_C.MINOR_COMPONENT, 0, "futter, innenfutter, besatz, details, spuren"),
            CueRule(_C.PART_NUMBER, 0, f"artikelnummer, teilenummer, modellnummer, nr, ref, code, {_PART_LABELS}"),
            CueRule(_C.LIMIT, 1, "bis, max, maximal, über, unter, mindestens"),
            CueRule(_C.PURPOSE, 3, "für"),
        ],
        following=[
            CueRule(NO_CUE, 0, "frei haus"),
            CueRule(_C.NEGATION, 0, "frei, freie, freier, freies, optik, imitat, look, effekt, : nein, : keine"),
            CueRule(
                _C.EXCLUSION,
                3,
                "nicht enthalten, nicht im lieferumfang, nicht inbegriffen, nicht inklusive, nicht mitgeliefert, "
                "nicht teil, nicht dabei, separat, gesondert, gegen aufpreis",
            ),
            CueRule(_C.EXCLUSION, 1, "optional, erforderlich, empfohlen, benötigt"),
            CueRule(_C.LOAD, 1, "tragkraft, traglast, belastbar, belastbarkeit, last"),
            CueRule(_C.COMPARISON, 0, "leichter, schwerer, länger, kürzer, weniger, mehr als"),
            CueRule(_C.REFERENCE_AMOUNT, 2, "pro 0, je 0, pro portion, je portion, pro tag"),
            CueRule(_C.REFERENCE_AMOUNT, 0, f"eiweiß, protein, fett, ballaststoffe, kohlenhydrate, {_PRICE_FOLLOWING}"),
            CueRule(_C.MINOR_COMPONENT, 0, "futter, besatz, details"),
        ],
        stop_words="der die das den dem des ein eine einen einem einer aus von mit in im zu und oder ist sind wird "
        "enthält echtes echtem ca etwa nur",
        disjunctions="oder noch",
        contrasts="aber sondern jedoch während",
    ),
}
