"""Generates a catalog of small appliances with the defects of a real one: empty and incorrect cells, distractor
numbers, mixed units, a non-standard unit (`wz`), and accessories that state the size of a compatible product."""

from pathlib import Path
from random import Random
from typing import Any

import pandas as pd

CONFIG = """\
catalog:
  source: products.parquet
  id: id
  text: [title, description]
  language: en
attributes:
  capacity: {unit: l}
  weight: {unit: kg}
  power: {unit: W}
  colour: {type: text}
"""

DEMO_ATTRIBUTES = """\
  housing: {type: categorical}
  dishwasher_safe: {type: boolean}
  controls: {type: categorical, multiple: true}
"""

_BRANDS = ["Alder", "Brindle", "Corvo", "Dunmore", "Elsted", "Farrow", "Gannet", "Hollis", "Isling", "Jorvik"]
_LINES = ["Classic", "Compact", "Pro", "Quiet", "Rapid", "Smart", "Studio", "Family", "Eco", "Signature"]
_COLOURS = ["black", "white", "cream", "sage green", "navy blue", "red", "graphite", "copper", "pearl grey"]
_APPLIANCES = {  # the ranges of litres, kilograms and watts
    "Kettle": ((0.8, 2.0), (0.7, 1.6), (1800, 3000)),
    "Air Fryer": ((2.5, 9.0), (3.0, 8.0), (1200, 2400)),
    "Blender": ((0.6, 2.2), (1.5, 5.0), (400, 1500)),
    "Slow Cooker": ((1.5, 7.5), (2.0, 6.5), (150, 350)),
    "Rice Cooker": ((0.5, 3.0), (1.2, 4.5), (300, 900)),
}
_ACCESSORIES = ["Descaling Sachets", "Replacement Gasket", "Paper Liners", "Dust Cover", "Cleaning Brush"]
_HOUSINGS = {  # a class, and the bullets that state or imply it
    "Stainless steel": ["Stainless steel body", "Made of stainless steel", "Inox body", "Never rusts or dents"],
    "Glass": ["Glass body", "Made of glass", "See-through walls", "Glass body, with no plastic"],
    "Plastic": ["Plastic body", "Made of plastic", "Shatterproof and BPA-free"],
}
_CONTROLS = ["Dial", "Touchscreen", "Timer", "App"]
_DISHWASHER_BULLETS = {
    "Yes": ["Dishwasher-safe parts", "Dishwasher safe: yes"],
    "No": ["Not dishwasher safe", "Wipe clean"],
}


def generate_products(product_count: int, seed: int = 0) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return a catalog, and the ground truth: the values that the text of each product states."""
    random = Random(seed)
    pairs = [
        _generate_accessory(random) if random.random() < 0.15 else _generate_appliance(random)
        for _ in range(product_count)
    ]
    catalog, ground_truth = (
        pd.DataFrame(list(rows), columns=["title", "description", "capacity", "weight", "power", "colour"])
        for rows in zip(*pairs, strict=True)
    )
    for frame in (catalog, ground_truth):
        frame.insert(0, "id", [f"P{index:05}" for index in range(product_count)])
    return catalog, ground_truth.drop(columns=["title", "description"])


def generate_demo_products(product_count: int, seed: int = 0) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return `generate_products` with `DEMO_ATTRIBUTES` added. Their ground truth includes implied values."""
    (catalog, ground_truth), random = generate_products(product_count, seed), Random(seed)
    descriptions, facets = zip(
        *(_add_facets(description, random) for description in catalog["description"]), strict=True
    )
    values = pd.DataFrame(list(facets))
    cells = values.apply(lambda column: column.where([random.random() < 0.55 for _ in column]))
    return catalog.assign(description=descriptions).join(cells), ground_truth.join(values)


def write_synthetic_catalog(directory: Path, product_count: int = 1_500) -> Path:
    """Write a catalog and its config into `directory`, and return the path of the config."""
    return _write_catalog(directory, generate_products(product_count)[0], CONFIG)


def write_demo_catalog(directory: Path, product_count: int = 1_500) -> Path:
    """Like `write_synthetic_catalog`, with an attribute of every type but count."""
    return _write_catalog(directory, generate_demo_products(product_count)[0], CONFIG + DEMO_ATTRIBUTES)


def _write_catalog(directory: Path, catalog: pd.DataFrame, config: str) -> Path:
    directory.mkdir(parents=True, exist_ok=True)
    catalog.to_parquet(directory / "products.parquet", index=False)
    (directory / "config.yaml").write_text(config)
    return directory / "config.yaml"


def _add_facets(description: str, random: Random) -> tuple[str, dict[str, str]]:
    """Return an appliance's `description` with bullets for `DEMO_ATTRIBUTES`, and their values."""
    if not description.endswith("</ul>"):  # an accessory
        return description, {}
    housing, is_safe = random.choice(list(_HOUSINGS)), random.choice(list(_DISHWASHER_BULLETS))
    controls = random.sample(_CONTROLS, random.randint(1, 3))
    bullets = [random.choice(_HOUSINGS[housing]), random.choice(_DISHWASHER_BULLETS[is_safe])]
    bullets.append(f"Set by {' and '.join(controls).lower()}")
    description = description.replace("</ul>", "".join(f"<li>{bullet}</li>" for bullet in bullets) + "</ul>")
    return description, {"housing": housing, "dishwasher_safe": is_safe, "controls": ", ".join(controls)}


def _generate_appliance(random: Random) -> tuple[dict[str, Any], dict[str, Any]]:
    product_type, (litres, kilograms, watts) = random.choice(list(_APPLIANCES.items()))
    capacity, weight = round(random.uniform(*litres), 1), round(random.uniform(*kilograms), 2)
    power, colour, pounds = (
        50 * round(random.uniform(*watts) / 50),
        random.choice(_COLOURS),
        round(weight / 0.45359237, 1),
    )
    mention_options: dict[str, list[tuple[str, Any]]] = {
        "capacity": [
            (mention, capacity)
            for mention in (f"{capacity}L", f"{capacity} litre capacity", f"holds {capacity * 1000:.0f} ml")
        ],
        "weight": [
            (f"weighs {weight} kg", weight),
            (f"net weight {weight * 1000:.0f} g", weight),
            (f"only {pounds} lbs", pounds * 0.45359237),
        ],
        "power": [
            (mention, power)
            for mention in (f"{power}W", f"{power:,} watts", f"{power / 1000:g} kW element", f"rated {power} wz")
        ],
        "colour": [(mention, colour) for mention in (colour.title(), f"{colour} finish", f"finished in {colour}")],
    }
    mentions = {name: random.choice(options) for name, options in mention_options.items() if random.random() < 0.85}
    title_mentions = [text for text, _ in mentions.values() if len(text.split()) < 3 and random.random() < 0.6]
    distractors = [
        f"shipping weight {weight + random.uniform(0.4, 1.5):.1f} kg",
        f"standby use {random.choice([0.3, 0.5, 1])} W",
        f"comes with a {random.choice([100, 150, 250])} ml measuring cup",
        f"{random.randint(1, 3)} year warranty",
        f"box size {random.randint(20, 45)} x {random.randint(20, 45)} x {random.randint(20, 45)} cm",
    ]
    bullets = [text for text, _ in mentions.values() if text not in title_mentions] + random.sample(distractors, 3)
    random.shuffle(bullets)
    cells = {"capacity": f"{capacity} l", "weight": f"{weight} kg", "power": f"{power} Watts", "colour": colour}
    if random.random() < 0.04:
        cells["weight"] = f"{weight * 2:g} kg"
    name = f"{random.choice(_BRANDS)} {random.choice(_LINES)} {product_type} "
    name += f"{random.choice('KMTX')}{random.randint(10, 990)}"
    product = {
        "title": ", ".join([name, *title_mentions]),
        "description": f"<ul>{''.join(f'<li>{bullet[0].upper()}{bullet[1:]}</li>' for bullet in bullets)}</ul>",
    }
    product |= {name: cell for name, cell in cells.items() if random.random() < 0.55}
    return product, {name: value for name, (_, value) in mentions.items()}


def _generate_accessory(random: Random) -> tuple[dict[str, Any], dict[str, Any]]:
    product_type, (litres, _, _) = random.choice(list(_APPLIANCES.items()))
    title = f"{random.choice(_ACCESSORIES)} for {random.uniform(*litres):.1f}L {product_type}s"
    return {"title": title, "description": f"<p>Genuine spare part, pack of {random.choice([2, 4, 10])}.</p>"}, {}
