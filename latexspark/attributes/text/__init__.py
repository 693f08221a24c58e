"""Text attributes, such as a brand: values that are a span of the text."""
