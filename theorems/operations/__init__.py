"""Trusted: the operations of the language, with the record of each and the message when its operands do not fit."""
