"""The modes of a text task, in the families of background/text.pl."""

# Two layers reach a word from a phrase, and then its properties. Longer clauses would take longer to search.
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
    """The modes by family, for a task whose candidates are mentions or not, and that has a lexicon or not."""
    found = {"structural": STRUCTURAL, "lexical": LEXICAL, "statistical": STATISTICAL}
    if entities:
        found["structural"] = STRUCTURAL + BETWEEN_MENTIONS
    if terms:
        found["ontological"] = ONTOLOGICAL
    return found


def views(modes: dict[str, list[str]]) -> tuple[list[str], list[str]]:
    """The two views of co-training: the names of the predicates about words, and of those about structure."""
    about_words = [_name(mode) for family, own in modes.items() if family != "structural" for mode in own]
    return about_words, [_name(mode) for mode in modes["structural"]]


def _name(mode: str) -> str:
    return mode.partition("(")[0]
