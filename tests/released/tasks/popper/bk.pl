head([H|_],H).
tail([_|T],T).
even(N) :- 0 is N mod 2.
