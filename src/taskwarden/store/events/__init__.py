"""Tasks' histories as they are stored: the latest records as rows, and the rest in compressed packs."""
