"""The type of each kind of operation, and the message when its operands do not fit."""
