% protein_location(A,B): the sentence says that the protein in phrase A is found in the place in phrase B.
% Synthetic, written by experiments/make_protein_task.py.

:- set(i,2).
:- set(clauselength,6).

:- modeh(1,protein_location(+phrase,+phrase)).
:- modeb(1,protein_name(+phrase)).
:- modeb(1,place_name(+phrase)).
:- modeb(1,alphanumeric(+phrase)).
:- modeb(1,verb_phrase(+phrase)).
:- modeb(1,noun_phrase(+phrase)).
:- modeb(1,in_title(+phrase)).
:- modeb(*,has_word(+phrase,#word)).
:- modeb(1,next_phrase(+phrase,-phrase)).
:- modeb(1,previous_phrase(+phrase,-phrase)).
:- modeb(1,precedes(+phrase,+phrase)).
:- modeb(1,near(+phrase,+phrase)).
:- modeb(*,word_between(+phrase,+phrase,#word)).
:- modeb(1,no_negation_between(+phrase,+phrase)).
:- modeb(1,no_protein_between(+phrase,+phrase)).

:- determination(protein_location/2,protein_name/1).
:- determination(protein_location/2,place_name/1).
:- determination(protein_location/2,alphanumeric/1).
:- determination(protein_location/2,verb_phrase/1).
:- determination(protein_location/2,noun_phrase/1).
:- determination(protein_location/2,in_title/1).
:- determination(protein_location/2,has_word/2).
:- determination(protein_location/2,next_phrase/2).
:- determination(protein_location/2,previous_phrase/2).
:- determination(protein_location/2,precedes/2).
:- determination(protein_location/2,near/2).
:- determination(protein_location/2,word_between/3).
:- determination(protein_location/2,no_negation_between/2).
:- determination(protein_location/2,no_protein_between/2).

:- [facts].

previous_phrase(A,B) :- next_phrase(B,A).

precedes(A,B) :- position(A,Sentence,I), position(B,Sentence,J), I < J.

near(A,B) :- position(A,Sentence,I), position(B,Sentence,J), I =\= J, abs(I-J) =< 4.

place_name(Phrase) :- has_word(Phrase,Word), place_word(Word).

% These three hold only where A comes before B.
word_between(A,B,Word) :- phrase_between(A,B,Phrase), has_word(Phrase,Word).

no_negation_between(A,B) :- precedes(A,B), \+ (word_between(A,B,Word), negation_word(Word)).

no_protein_between(A,B) :- precedes(A,B), \+ (phrase_between(A,B,Phrase), protein_name(Phrase)).

phrase_between(A,B,Phrase) :-
    position(A,Sentence,I), position(B,Sentence,J), position(Phrase,Sentence,K), I < K, K < J.

negation_word(not).
negation_word(fails).
negation_word(absent).

place_word(nucleus).
place_word(cytoplasm).
place_word(cytosol).
place_word(mitochondria).
place_word(nucleolus).
place_word(golgi).
place_word(vacuole).
place_word(peroxisome).
place_word(endosome).
place_word(membrane).
place_word(reticulum).
place_word(envelope).
place_word(wall).
