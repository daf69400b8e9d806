/*  Aleph's ways for a task to reject a clause: prune/1, and rules for `false`, which the reader renames. */
:- module(gleaner_constraints, [offer_hooks/0, judge/3]).
:- use_module(wire).
:- use_module(program).

%!  offer_hooks: define what Aleph gives such rules, unless the task has its own.
offer_hooks :-
    forall(member(Predicate, [prune/1, 'aleph false'/0, 'aleph hypothesis'/2]),
           (current_predicate(task:Predicate) -> true ; dynamic(task:Predicate))),
    offer([(hypothesis(Head, Body, _) :- 'aleph hypothesis'(Head, Body))]),
    offer([ (in((Head :- Body), Literal) :- !, (Literal = Head ; in(Body, Literal))),
            (in((First, Rest), Literal) :- !, (in(First, Literal) ; in(Rest, Literal))),
            (in(Literal, Literal) :- Literal \== true)
          ]).

offer(Clauses) :-
    Clauses = [(Head :- _)|_], functor(Head, Name, Arity),
    (   current_predicate(task:Name/Arity) -> true ; forall(member(Clause, Clauses), assertz(task:Clause)) ).

%!  judge(+Which, +Clause, +Inferences): reply `rejected` if `any` constraint holds of the clause, or `prune` does.
judge(Which, (Head :- Body), Inferences) :-
    retractall(task:'aleph hypothesis'(_, _)),
    assertz(task:'aleph hypothesis'(Head, Body)),
    (   Body == true -> Clause = Head ; Clause = (Head :- Body) ),
    (   Which == prune -> Goal = prune(Clause) ; Goal = (prune(Clause) ; 'aleph false') ),
    catch(call_with_inference_limit(task:Goal, Inferences, Result), Error, true), !,
    (   nonvar(Error) -> error_text(Error, Why), record([trouble, 0, Why])
    ;   Result == inference_limit_exceeded -> record([trouble, 0, 'it does not end'])
    ;   record([rejected])
    ).
judge(_, _, _).
