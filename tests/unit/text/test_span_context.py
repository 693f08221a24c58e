import numpy as np
import pytest

from latexspark.text.cue_lexicon import ContextCue
from latexspark.text.span_context import hash_word_prefixes, read_span_context
from latexspark.text.tokens import tokenize_texts

WEAK_CUES = ContextCue.LIMIT | ContextCue.PURPOSE | ContextCue.DISTANT_NEGATION

SENTENCES_BY_CUE = {
    ContextCue.NEGATION: [
        ("en", "Made without any «silk»."),
        ("en", "It doesn't contain «nickel»"),
        ("en", "Has no zinc or «nickel»"),
        ("en", "A «PVC»-free mat"),
        ("en", "«Oak» effect finish"),
        ("fr", "Ne contient pas de «laine»"),
        ("es", "Libre de «látex»"),
        ("it", "Privo di «nichel»"),
        ("de", "Enthält kein «Leder»"),
    ],
    ContextCue.EXCLUSION: [
        ("en", "«64 GB» memory card (sold separately)"),
        ("en", "A «3 m» hose, not supplied"),
        ("en", "Does not include the spare «2 l» tank"),
        ("fr", "Batterie «4 Ah» vendue séparément"),
        ("es", "No incluye batería de «4 Ah»"),
        ("it", "Batteria da «4 Ah» non inclusa"),
        ("de", "«4 Ah» Akku nicht im Lieferumfang"),
    ],
    ContextCue.COMPATIBILITY: [
        ("en", "Works with all «18 V» chargers"),
        ("fr", "Convient aux écrans de «27 pouces»"),
        ("es", "Apto para ollas de «24 cm»"),
        ("it", "Compatibile con batterie da «48 V»"),
        ("de", "Passend für «15 Zoll» Laptops"),
    ],
    ContextCue.LOAD: [
        ("en", "Max. load: «120 kg»"),
        ("en", "«120 kg» weight limit"),
        ("fr", "Supporte «40 kg»"),
        ("es", "Aguanta «40 kg»"),
        ("it", "Portata «40 kg»"),
        ("de", "Tragkraft: «40 kg»"),
    ],
    ContextCue.COMPARISON: [
        ("en", "Quieter than a «900 W» motor"),
        ("en", "Now «200 g» lighter"),
        ("fr", "Équivaut à une ampoule de «60 W»"),
        ("es", "Alumbra como una bombilla de «60 W»"),
        ("it", "Rispetto a un motore da «50 cc»"),
        ("de", "So hell wie eine «60 W» Lampe"),
    ],
    ContextCue.REFERENCE_AMOUNT: [
        ("en", "Only $1.10/«100 ml»"),
        ("en", "«1 l» = 3.20 €"),
        ("en", "Typical values: fat 3 g, salt «2 g»"),
        ("en", "«7 g» of oats per 30 g"),
        ("fr", "2,40 € les «100 g»"),
        ("es", "Ración de «30 g»"),
        ("it", "«12 g» di proteine"),
        ("de", "Grundpreis: «1 kg»"),
    ],
    ContextCue.SHIPPING: [("en", "Gross weight «4 kg»"), ("de", "Versandgewicht: «4 kg»")],
    ContextCue.MINOR_COMPONENT: [
        ("en", "97% wool, 3% «elastane»"),
        ("en", "With «suede» trim"),
        ("es", "2,5 % de «elastano»"),
        ("fr", "Doublure en «soie»"),
    ],
    ContextCue.PART_NUMBER: [("en", "Lamp XK-200-«40-W»"), ("en", "Driver «40 W»3"), ("fr", "Réf. «40 W»")],
    ContextCue.MODEL_NAME: [("en", "The GT «40 V» cuts hedges"), ("de", "RX «18 V»")],
}

SENTENCES_WITHOUT_CUES = [
    ("en", "No tools needed. Made of «oak»."),
    ("en", "No OS, «8 GB» RAM"),
    ("en", "Non-stick «aluminium» pan"),
    ("en", "Not only «waterproof» but warm"),
    ("en", "Not plastic but «steel»"),
    ("en", "Tea «500 g» free delivery"),
    ("en", "«500 W» (batteries not included)"),
    ("en", "Tea «80 g» (£2.40/100g)"),
    ("en", "97% «wool», 3% elastane"),
    ("en", "8GB/«256GB»"),
    ("en", "A «5 kg» bag"),
    ("en", "H «85 cm»"),
    ("fr", "Perceuse sans fil «18 V»"),
    ("es", "Galletas sin gluten «500 g»"),
    ("it", "Batteria da «4 Ah» inclusa"),
    ("de", "Mit «4 Ah» Akku, ohne Ladegerät"),
]


def read_marked_context(language, *sentences):
    tokens = tokenize_texts([sentence.replace("«", "").replace("»", "") for sentence in sentences])
    origin = tokens.start[tokens.text_start]
    start = origin + [sentence.index("«") for sentence in sentences]
    end = origin + [sentence.index("»") - 1 for sentence in sentences]
    return read_span_context(tokens, language, start, end)


@pytest.mark.parametrize(
    ("cue", "language", "sentence"), [(cue, *case) for cue, cases in SENTENCES_BY_CUE.items() for case in cases]
)
def test_cue_is_found(cue, language, sentence):
    assert cue in ContextCue(int(read_marked_context(language, sentence).cues[0]))


@pytest.mark.parametrize(("language", "sentence"), SENTENCES_WITHOUT_CUES)
def test_own_value_has_no_strong_cue(language, sentence):
    assert ContextCue(int(read_marked_context(language, sentence).cues[0])) & ~WEAK_CUES == ContextCue(0)


def test_context_does_not_cross_texts():
    context = read_marked_context("en", "«Wool» without", "«silk»", "«free»")
    assert context.cues.tolist() == [0, 0, 0]
    assert not context.neighbor_hashes[1].any()


def test_neighbors_are_the_content_words_of_the_clause():
    words = tokenize_texts(["weight net boxed"])
    weight, net, boxed = hash_word_prefixes(words, np.arange(words.text_start[0], words.text_end[0]))
    context = read_marked_context("en", "Blue. The net weight is «5 kg» boxed, and light")
    assert context.neighbor_hashes.tolist() == [[weight, net, boxed, 0]]


def test_no_spans_give_no_rows():
    no_offsets = np.zeros(0, np.int64)
    assert len(read_span_context(tokenize_texts([]), "en", no_offsets, no_offsets)) == 0
