"""The modes of a text task, in the families of background/text.pl."""

from gleaner.logic.terms import Predicate

SETTINGS = {"i": 2, "clauselength": 8}

STRUCTURAL = """
    before(+phrase,+phrase)  shortly_before(+phrase,+phrase,#words)  near(+phrase,+phrase,#words)
    phrase_type(+phrase,#type)  head_class(+phrase,#class)  head_tag(+phrase,#tag)
    tag_before(+phrase,#tag)  tag_after(+phrase,#tag)  class_between(+phrase,+phrase,#class)
    role(+phrase,#relation)  linked_by(+phrase,#label)  noun_linked_by(+phrase,#label)
    has_dependent(+phrase,#relation)  same_verb(+phrase,+phrase)  same_noun_phrase(+phrase,+phrase)
    path(+phrase,+phrase,#path)  path_within(+phrase,+phrase,#links)  path_has(+phrase,+phrase,#link)
    parent_word(+phrase,-word)  child_word(+phrase,-word)  word_on_path(+phrase,+phrase,-word)  tag(+word,#tag)
""".split()
BETWEEN_MENTIONS = ["type_between(+phrase,+phrase,#type)", "nearest(+phrase,+phrase,#measure)"]
LEXICAL = """
    head_lemma(+phrase,#lemma)  head_shape(+phrase,#shape)  head_prefix(+phrase,#letters)
    head_suffix(+phrase,#letters)  head_looks(+phrase,#look)  head_occurs(+phrase,#occurrence)
    has_lemma(+phrase,#lemma)  lemma_before(+phrase,#lemma)  lemma_after(+phrase,#lemma)
    lemma_close_before(+phrase,#lemma)  lemma_between(+phrase,+phrase,#lemma)  lemma_on_path(+phrase,+phrase,#lemma)
    parent_lemma(+phrase,#lemma)  verb_lemma(+phrase,#lemma)  noun_lemma(+phrase,#lemma)
    lemma(+word,#lemma)  looks(+word,#look)
""".split()
STATISTICAL = """
    like_first(+phrase,#times)  like_second(+phrase,#times)  cue_between(+phrase,+phrase,#times)
    cue_on_path(+phrase,+phrase,#times)  cue_above(+phrase,#times)
""".split()
ONTOLOGICAL = "is_a(+phrase,#term)  kind_between(+phrase,+phrase,#term)  word_is_a(+word,#term)".split()


def families(entities: bool, terms: bool) -> dict[str, list[str]]:
    found = {"structural": STRUCTURAL + BETWEEN_MENTIONS * entities, "lexical": LEXICAL, "statistical": STATISTICAL}
    return found | ({"ontological": ONTOLOGICAL} if terms else {})


def predicate_of(mode: str) -> Predicate:
    return Predicate(mode.partition("(")[0], mode.count(",") + 1)


def views(modes: dict[str, list[str]]) -> tuple[list[str], list[str]]:
    """The names of the predicates about words, and of those about structure."""
    names = [(family, predicate_of(mode).name) for family, own in modes.items() for mode in own]
    return [n for family, n in names if family != "structural"], [n for family, n in names if family == "structural"]
