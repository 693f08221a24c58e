"""The BIO tags."""

OUTSIDE, BEGIN, INSIDE = range(3)
TAG_COUNT = 3
UNKNOWN_TAG = -1  # in a training target: any tag is correct
