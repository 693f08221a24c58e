"""Hypothesis strategies for texts that are dense in what the quantity grammar reacts to."""

from hypothesis import settings
from hypothesis import strategies as st

_NUMBERS = "0 1 2 8 20 25 000 500 316 ½ ٣ ２ two twenty hundred k 万 e E"
_SIGNS = ". . , , / - - + ± ^ ( ) [ ] : | ; # % $ € ' \" * _ ~ x × х ° ² ¹ ⁄ ₂ \\ ! {{ }} < > &"
_WORDS = "kg g GB in ft m M L W h cm °C lb oz or to and per of pack size Ø R minus é 米 г в 도 ㎏ Â Ã— 🔥"
_MARKUP = "<b> </b> <sup> </sup> <td> <br> <!-- --> <script> </script> &nbsp; &quot; &amp; \\n \\, ** ](/a)"
_BLANKS = [" "] * 25 + ["\n", "\0", "\u00a0", "\u200e"]

seeded = settings(derandomize=True, max_examples=150, deadline=None, database=None)
PIECES = [*_NUMBERS.split() * 2, *_SIGNS.split(), *_WORDS.split(), *_MARKUP.split(), *_BLANKS]
random_texts = st.lists(st.sampled_from(PIECES), max_size=20).map("".join)
