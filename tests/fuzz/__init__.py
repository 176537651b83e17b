"""Whatever a parser is given, it reads it or refuses it with one of our errors."""
