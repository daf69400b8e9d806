/*  Runs the task's predicates: the answers of rules for the engine, and whole clauses as the reference. */
:- module(gleaner_prover, [check/1, solve/4, cover/4]).
:- use_module(wire).
:- use_module(program).

:- dynamic verdict/2.

%!  check(+Goal): report what Goal calls that is undefined, and whether it is unsafe.
check(Goal) :-
    unsafe(Goal, Undefined, Why),
    forall(member(Predicate, Undefined), (format(string(Text), '~q', [Predicate]), record([undefined, Text]))),
    (   Why == no -> true ; record([unsafe, Why]) ).

objection(Goal, Why) :-
    variant_sha1(Goal, Key),
    (   verdict(Key, Why) -> true ; unsafe(Goal, _, Why), assertz(verdict(Key, Why)) ),
    Why \== no.

%!  solve(+Shape, +Recall, +Limits, +Calls): the answers of each call, which is a list of the shape's leaves.
%   A row holds the call's number and the answer's free leaves. A call that goes wrong ends the reply.
solve(Shape, _, _, _) :- objection(Shape, Why), !, record([unsafe, Why]).
solve(Shape, Recall, Limits, Calls) :-
    term_variables(Shape, Leaves),
    record([answers]),
    Current = number(-1),
    catch(forall(member(Leaves, Calls), next_call(Current, Shape, Leaves, Recall, Limits)), Error,
          (arg(1, Current, Number), error_text(Error, Why), record([trouble, Number, Why]))).

next_call(Current, Goal, Leaves, Recall, limits(Inferences, Most, Order)) :-
    arg(1, Current, Last), Number is Last + 1, nb_setarg(1, Current, Number),
    (   ground(Leaves)
    ->  (   within(Inferences, Goal) -> row([Number]) ; true )
    ;   include(var, Leaves, Free),
        (   Order == given -> Wanted is min(Recall, Most + 1) ; Wanted is Most + 1 ),
        within(Inferences, findall(Free, limit(Wanted, task:Goal), Answers)),
        length(Answers, Count),
        (   Count > Most -> refuse('it has more than ~D answers (--set answers=N raises the limit)', [Most]) ; true ),
        % A table gives its answers in an order that varies between runs.
        (   Order == given -> Ordered = Answers ; msort(Answers, Ordered) ),
        forall(limit(Recall, member(Answer, Ordered)), answer(Number, Answer))
    ).

% A stream has no text that reads back, so it counts as not ground.
answer(Number, Answer) :- ground(Answer), \+ (member(Value, Answer), blob(Value, stream)), !, row([Number|Answer]).
answer(Number, Answer) :-
    maplist(ground_or_blank, Answer, Cells),
    record([open, Number]), record([answers]), row([Number|Cells]).

ground_or_blank(Term, Cell) :- (   ground(Term), \+ blob(Term, stream) -> Cell = Term ; Cell = '$open' ).

within(Inferences, Goal) :-
    call_with_inference_limit(task:Goal, Inferences, Result), !,
    (   Result == inference_limit_exceeded
    ->  refuse('it ran past ~D inferences (--set inferences=N raises the limit)', [Inferences])
    ;   true
    ).

%!  cover(+Clause, +Shape, +Inferences, +Rows): the numbers of the examples that the clause covers.
cover((_ :- Body), _, _, _) :- objection(Body, Why), !, record([unsafe, Why]).
cover((Head :- Body), Shape, Inferences, Rows) :-
    term_variables(Shape, Leaves),
    retractall(task:'$candidate'(_)),
    add_clause(('$candidate'(Head) :- Body)),
    record([answers]),
    (   nth0(Number, Rows, Leaves),
        catch(( within(Inferences, '$candidate'(Shape)), row([Number]), fail ), Error, true)
    ->  error_text(Error, Why), record([trouble, Number, Why])
    ;   true
    ).
