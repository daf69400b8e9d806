% Written by `gleaner corpus`. enters.text.json belongs with this file.
% Rules, facts and modes that you add here go into the model, and `gleaner extract` uses them.
:- set(i,2).
:- set(clauselength,8).
:- modeh(1,enters(+phrase,+phrase)).

% Structural
:- modeb(*,before(+phrase,+phrase)).
:- modeb(*,shortly_before(+phrase,+phrase,#words)).
:- modeb(*,near(+phrase,+phrase,#words)).
:- modeb(*,phrase_type(+phrase,#type)).
:- modeb(*,head_class(+phrase,#class)).
:- modeb(*,head_tag(+phrase,#tag)).
:- modeb(*,tag_before(+phrase,#tag)).
:- modeb(*,tag_after(+phrase,#tag)).
:- modeb(*,class_between(+phrase,+phrase,#class)).
:- modeb(*,role(+phrase,#relation)).
:- modeb(*,linked_by(+phrase,#label)).
:- modeb(*,noun_linked_by(+phrase,#label)).
:- modeb(*,has_dependent(+phrase,#relation)).
:- modeb(*,same_verb(+phrase,+phrase)).
:- modeb(*,same_noun_phrase(+phrase,+phrase)).
:- modeb(*,path(+phrase,+phrase,#path)).
:- modeb(*,path_within(+phrase,+phrase,#links)).
:- modeb(*,path_has(+phrase,+phrase,#link)).
:- modeb(*,parent_word(+phrase,-word)).
:- modeb(*,child_word(+phrase,-word)).
:- modeb(*,word_on_path(+phrase,+phrase,-word)).
:- modeb(*,tag(+word,#tag)).

% Lexical
:- modeb(*,head_lemma(+phrase,#lemma)).
:- modeb(*,head_shape(+phrase,#shape)).
:- modeb(*,head_prefix(+phrase,#letters)).
:- modeb(*,head_suffix(+phrase,#letters)).
:- modeb(*,head_looks(+phrase,#look)).
:- modeb(*,head_occurs(+phrase,#occurrence)).
:- modeb(*,has_lemma(+phrase,#lemma)).
:- modeb(*,lemma_before(+phrase,#lemma)).
:- modeb(*,lemma_after(+phrase,#lemma)).
:- modeb(*,lemma_close_before(+phrase,#lemma)).
:- modeb(*,lemma_between(+phrase,+phrase,#lemma)).
:- modeb(*,lemma_on_path(+phrase,+phrase,#lemma)).
:- modeb(*,parent_lemma(+phrase,#lemma)).
:- modeb(*,verb_lemma(+phrase,#lemma)).
:- modeb(*,noun_lemma(+phrase,#lemma)).
:- modeb(*,lemma(+word,#lemma)).
:- modeb(*,looks(+word,#look)).

% Statistical
:- modeb(*,like_first(+phrase,#times)).
:- modeb(*,like_second(+phrase,#times)).
:- modeb(*,cue_between(+phrase,+phrase,#times)).
:- modeb(*,cue_on_path(+phrase,+phrase,#times)).
:- modeb(*,cue_above(+phrase,#times)).

% Ontological
:- modeb(*,is_a(+phrase,#term)).
:- modeb(*,kind_between(+phrase,+phrase,#term)).
:- modeb(*,word_is_a(+word,#term)).

:- use_module(gleaner(text)).
:- [enters_facts].
