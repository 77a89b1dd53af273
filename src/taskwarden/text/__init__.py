"""Reading, cleaning and showing text. Pure, as the core is."""
