/*  What clauses can say about two phrases of a sentence. A task that `gleaner corpus` writes includes it:

        :- use_module(gleaner(text)).

    A, B and P are candidate phrases, named by their document and offsets: '10072396:98-102'. W, V and X are words.
    Each section lists the facts that `corpus` writes, and then the rules over them. Every rule only joins facts, so
    the engine answers it without Prolog. Constants are in lower case, but for shapes, types and terms.

    For showing an example, and not for clauses:

        sentence(S, Document, Text)
        span(P, S, From, To)          P is the characters From to To of the text of S
*/

/*  STRUCTURE: order and distance

        has_word(P, W)
        head_word(P, W)
        phrase_type(P, Type)          one_word, long_phrase, or the head or a modifier within a long phrase.
                                      With --entities, the mention's type
        word_after(P, K, W)           W is K words after P, for K up to 12
        word_before(P, K, W)          W is K words before P, for K up to 3
        next_word(W, V)
        gap(A, B, N)                  A is before B, with N words between
        gap_at_most(N, Most)          N =< Most, for Most of 0, 2, 5, 10 and 20
        gap_step(N, K)                1 =< K =< N =< 12
*/

before(A, B) :- gap(A, B, _).

% A is before B, with at most so many words between.
shortly_before(A, B, Most) :- gap(A, B, N), gap_at_most(N, Most).

near(A, B, Most) :- shortly_before(A, B, Most).
near(A, B, Most) :- shortly_before(B, A, Most).

% A is at most 12 words before B, and W is one of them.
word_between(A, B, W) :- gap(A, B, N), gap_step(N, K), word_after(A, K, W).

/*  STRUCTURE: parts of speech

        word_class(W, Class)          the universal part of speech: noun, propn, verb, adj, ...
        tag(W, Tag)                   the parser's own, finer tag
*/

head_class(P, Class) :- head_word(P, W), word_class(W, Class).
head_tag(P, Tag) :- head_word(P, W), tag(W, Tag).
tag_before(P, Tag) :- word_before(P, 1, W), tag(W, Tag).
tag_after(P, Tag) :- word_after(P, 1, W), tag(W, Tag).
class_between(A, B, Class) :- word_between(A, B, W), word_class(W, Class).

/*  STRUCTURE: dependencies

        depends(W, Head, Relation)    the parser's tree
        link(W, Parent, Label)        the same, with a preposition as a label, and with a conjunct or an apposition
                                      in its head's role. In "moves to the nucleus and cytosol", both hang by `to`
        in_noun_phrase(W, Head)       W is in the noun phrase with that head
        under_verb(W, Verb)           the nearest verb above W, or else the root
        word_path(W, V, Path)         at most 4 links lead from one head word to the other. '<nsubj >to' goes up
                                      from a subject, and down by `to`
        on_path(W, V, X)              X is inside that path. W is before V
        links_in(Path, N)
        link_in(Path, K, Link)        the Kth link of the path
        links_at_most(N, Most)        N =< Most =< 4
*/

role(P, Relation) :- head_word(P, W), depends(W, _, Relation).
linked_by(P, Label) :- head_word(P, W), link(W, _, Label).
has_dependent(P, Relation) :- head_word(P, W), depends(_, W, Relation).
parent_word(P, Parent) :- head_word(P, W), link(W, Parent, _).
child_word(P, Child) :- head_word(P, W), link(Child, W, _).
verb_above(P, Verb) :- head_word(P, W), under_verb(W, Verb).
noun_above(P, Head) :- head_word(P, W), in_noun_phrase(W, Head).
noun_linked_by(P, Label) :- noun_above(P, W), link(W, _, Label).

same_verb(A, B) :- verb_above(A, W), verb_above(B, W).
same_noun_phrase(A, B) :- noun_above(A, W), noun_above(B, W).

path(A, B, Path) :- head_word(A, W), word_path(W, V, Path), head_word(B, V).
path_within(A, B, Most) :- path(A, B, Path), links_in(Path, N), links_at_most(N, Most).
path_has(A, B, Link) :- path(A, B, Path), link_in(Path, _, Link).

word_on_path(A, B, X) :- head_word(A, W), on_path(W, V, X), head_word(B, V).
word_on_path(A, B, X) :- head_word(B, W), on_path(W, V, X), head_word(A, V).

/*  STRUCTURE: only with --entities

        nearest(A, B, Measure)        no mention of B's type is nearer to A, in_words or in_links
*/

% A mention of that type stands between A and a later B.
type_between(A, B, Type) :- gap(A, P, _), phrase_type(P, Type), gap(P, B, _).

/*  LEXICAL

        lemma(W, Lemma)               one fact per word, in the order of the text
        shape(W, Shape)               Sec61p has the shape 'Aa0a'
        prefix(W, Letters)            the first three
        suffix(W, Letters)            the last three
        looks(W, How)                 alphanumeric, capitals (after the first letter), capitalized, hyphenated,
                                      greek or short (four characters at most)
        occurs(W, How)                the lemma occurs twice, four_times or eight_times in the document, or
                                      also_in_title; this word is its first, or is in_title. The title is the first
                                      sentence
*/

head_lemma(P, Lemma) :- head_word(P, W), lemma(W, Lemma).
head_shape(P, Shape) :- head_word(P, W), shape(W, Shape).
head_prefix(P, Letters) :- head_word(P, W), prefix(W, Letters).
head_suffix(P, Letters) :- head_word(P, W), suffix(W, Letters).
head_looks(P, How) :- head_word(P, W), looks(W, How).
head_occurs(P, How) :- head_word(P, W), occurs(W, How).
has_lemma(P, Lemma) :- has_word(P, W), lemma(W, Lemma).

lemma_before(P, Lemma) :- word_before(P, 1, W), lemma(W, Lemma).
lemma_after(P, Lemma) :- word_after(P, 1, W), lemma(W, Lemma).
lemma_close_before(P, Lemma) :- word_before(P, _, W), lemma(W, Lemma).
lemma_between(A, B, Lemma) :- word_between(A, B, W), lemma(W, Lemma).
lemma_on_path(A, B, Lemma) :- word_on_path(A, B, W), lemma(W, Lemma).
parent_lemma(P, Lemma) :- parent_word(P, W), lemma(W, Lemma).
verb_lemma(P, Lemma) :- verb_above(P, W), lemma(W, Lemma).
noun_lemma(P, Lemma) :- noun_above(P, W), lemma(W, Lemma).

/*  STATISTICAL

    These facts depend on the labels. They are in no file: each model makes them from the examples that it searches,
    and saves them. Times is 2, 5 or 10: the lemma is at least so many times more frequent there in positives than in
    negatives, and is there in positives of several documents.

        frequent_in_first(Lemma, Times)
        frequent_in_second(Lemma, Times)
        frequent_between(Lemma, Times)
*/

like_first(P, Times) :- head_lemma(P, Lemma), frequent_in_first(Lemma, Times).
like_second(P, Times) :- head_lemma(P, Lemma), frequent_in_second(Lemma, Times).
cue_word(W, Times) :- lemma(W, Lemma), frequent_between(Lemma, Times).
cue_between(A, B, Times) :- word_between(A, B, W), cue_word(W, Times).
cue_on_path(A, B, Times) :- word_on_path(A, B, W), cue_word(W, Times).
cue_above(P, Times) :- parent_word(P, W), cue_word(W, Times).

/*  ONTOLOGICAL

        names(W, Term)                W is part of a name or synonym of the term. A word list is one term, called
                                      after its file. An ontology's term is 'nucleus (GO:0005634)'
        kind_of(Term, Ancestor)       by is_a and part_of. A term is a kind of itself
*/

word_is_a(W, Ancestor) :- names(W, Term), kind_of(Term, Ancestor).
is_a(P, Ancestor) :- head_word(P, W), word_is_a(W, Ancestor).
kind_between(A, B, Ancestor) :- word_between(A, B, W), word_is_a(W, Ancestor).
