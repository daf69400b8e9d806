first([First|_],First).
rest([_|Rest],Rest).
empty([]).
below(A,B) :- A < B.
even(A) :- A mod 2 =:= 0.
