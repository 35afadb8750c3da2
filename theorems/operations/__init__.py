"""Trusted: the operations of the language, with the type of each and the message when its operands do not fit."""
