from itertools import product

import pytest

MATERIALS = ["steel", "copper", "bamboo", "ceramic", "glass", "enamel"]
THINGS = ["kettle", "teapot", "skillet", "colander", "ladle", "saucepan", "pitcher", "platter"]
EXTRAS = ["walnut handle", "silicone grip", "cork base", "brass hook", "linen pouch"]


@pytest.fixture(scope="session")
def shop():
    """(title, description, keys). The keys are the extras, which the label-free ranking puts below the title."""
    return [
        (
            f"{material.title()} {thing.title()}",
            f"This {thing} comes with a {extra}. Order your {thing} from the Zanzibar Emporium. Wrapping costs £2.",
            [extra],
        )
        for (material, thing), extra in zip(product(MATERIALS, THINGS), EXTRAS * 10, strict=False)
    ]
