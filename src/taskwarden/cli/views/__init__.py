"""What commands show a person at a terminal."""
