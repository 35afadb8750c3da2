"""Finds dual certificates, for claims at a fixed horizon."""
