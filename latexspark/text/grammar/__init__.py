"""The rules of the quantity grammar. `quantity_parser` applies them in order."""
