"""Attributes that are true or false: a closed set of two classes, in which negation selects the other one."""
