from latexspark.report.statistics import ValueCounts


def build_value_counts(*weighted_values):
    """Each of `weighted_values` is a string or a number, and its weight."""
    cells = [
        {"text": None, "number": None, "unit": None, "language": "en", "weight": weight}
        | {"text" if isinstance(value, str) else "number": value}
        for value, weight in weighted_values
    ]
    return ValueCounts(sum(weight for _, weight in weighted_values), cells)
