/*  What a task gets in place of some of SWI-Prolog's own predicates. */
:- module(gleaner_stand_ins, [stand_in/1]).
:- use_module(limits).

:- redefine_system_predicate(catch(_, _, _)).
:- redefine_system_predicate(catch_with_backtrace(_, _, _)).
:- redefine_system_predicate(print_message(_, _)).
:- meta_predicate catch(0, ?, 0), catch_with_backtrace(0, ?, 0), assertion(0).

stand_in(Predicate) :- member(Predicate, [catch/3, catch_with_backtrace/3, print_message/2, debug/3, assertion/1]).

:- forall(stand_in(Predicate), export(Predicate)).

% A rule that caught its own limit would run on without one, or give another answer than with a higher limit.
catch(Goal, Catcher, Recovery) :-
    system:catch(Goal, Exception, true),
    (   var(Exception) -> true
    ;   \+ passes_a_limit(Exception), Catcher = Exception -> call(Recovery)
    ;   throw(Exception)
    ).

catch_with_backtrace(Goal, Catcher, Recovery) :- catch(Goal, Catcher, Recovery).

% A message can hold a goal. What a task prints is discarded in any case.
print_message(_, _).
debug(_, _, _).

assertion(Goal) :- (   \+ Goal -> throw(error(assertion_failed(Goal), _)) ; true ).
