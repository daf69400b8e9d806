"""The compiled loops of this package. They stand apart, so that only a change here compiles them again."""
