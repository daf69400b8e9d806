/*  Comparisons with constants that the search chooses.

        :- use_module(gleaner(numeric)).
        :- modeb(1,gteq(+size,#size)).

    A free second argument is bound to the first. So the bottom clause of an example of size 7 has gteq(Size,7),
    and each seed offers its own values as thresholds. A value that is not a number, such as `unknown`, fails.
*/

gteq(Value, Least) :- number(Value), ( var(Least) -> Least = Value ; number(Least), Value >= Least ).

lteq(Value, Most) :- number(Value), ( var(Most) -> Most = Value ; number(Most), Value =< Most ).

eq(Value, Other) :- number(Value), ( var(Other) -> Other = Value ; number(Other), Value =:= Other ).
