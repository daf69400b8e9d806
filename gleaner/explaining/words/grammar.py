"""The forms of English nouns."""


def with_article(noun: str) -> str:
    starts_with_vowel = noun.lower().startswith(tuple("aeiou")) and not noun.lower().startswith(("us", "uni", "eu"))
    return f"an {noun}" if starts_with_vowel else f"a {noun}"


def plural(noun: str) -> str:
    if noun.startswith("row in "):
        return noun.replace("row", "rows", 1)
    if noun.endswith("person"):
        return noun.removesuffix("person") + "people"
    if noun.endswith("y") and not noun.endswith(("ay", "ey", "oy", "uy")):
        return noun[:-1] + "ies"
    return noun + ("es" if noun.endswith(("s", "x", "ch", "sh")) else "s")
