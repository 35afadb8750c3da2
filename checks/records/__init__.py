"""What goes into a check and comes out of it: options, hints, decisions, stored instances and crashes."""
