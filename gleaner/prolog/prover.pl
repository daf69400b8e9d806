/*  Runs the task's predicates: the answers of rules for the engine, and whole clauses as the reference. */
:- module(gleaner_prover, [check/1, solve/4, try_calls/4, cover/4, unsafe/2, prove/3, forget_analyses/0]).
:- use_module(limits).
:- use_module(messages).
:- use_module(program).
:- use_module(recursion).
:- use_module(sandbox).
:- use_module(wire).

:- dynamic
    known_objections/2,
    known_tables/2,
    tables_failed/0.  % for the goal in hand, where plain Prolog did not

%!  forget_analyses: the program has changed.
forget_analyses :- retractall(known_objections(_, _)), retractall(known_tables(_, _)).

%!  check(+Goal): report what Goal calls that is undefined or impure. From now on, what is undefined fails.
check(Goal) :-
    inspect_and_define(Goal, Undefined, Unsafe),
    forall(member(Predicate, Undefined), (format(string(Text), '~q', [Predicate]), record([undefined, Text]))),
    (   Unsafe = [Finding|_] -> objection(Finding, Why), record([unsafe, Why]) ; true ).

inspect_and_define(Goal, Undefined, Unsafe) :-
    inspect(Goal, Undefined, Unsafe),
    forall(member(Predicate, Undefined), dynamic(task:Predicate)).

unsafe(Goal, Why) :-
    variant_sha1(Goal, Key),
    (   known_objections(Key, Unsafe) -> true
    ;   inspect_and_define(Goal, _, Unsafe), assertz(known_objections(Key, Unsafe))
    ),
    Unsafe = [Finding|_],
    objection(Finding, Why).

%!  prepare_tables(+Clause, -Tables): choose the tables for proving a clause's body, given its head's variables.
prepare_tables(Clause, Tables) :-
    variant_sha1(Clause, Key),
    (   known_tables(Key, Tables) -> true ; tables_for(Clause, Tables), assertz(known_tables(Key, Tables)) ),
    retractall(tables_failed),
    use_tables(Tables).

%!  attempt(+Tables, +Tabled, +Plain): call the first with the tables, or else the second without.
%   A table finds every answer before it gives one, so it fails on a rule that has endlessly many.
attempt([], _, Plain) :- !, call(Plain).
attempt(_, _, Plain) :- tables_failed, !, call(Plain).
attempt(_, Tabled, Plain) :-
    catch(Tabled, _, (abolish_all_tables, use_tables([]), assertz(tables_failed), call(Plain))).

%!  prove(+Goal, +Pattern, +Inferences): prove a goal once. It is an instance of Pattern, whose tables serve for all such.
prove(Goal, Pattern, Inferences) :-
    prepare_tables((true :- Pattern), Tables),
    attempt(Tables, within(Inferences, Goal), within(Inferences, Goal)).

%!  solve(+Shape, +Recall, +Limits, +Calls): the answers of each call, which is a list of the shape's leaves.
%   A row holds the call's number and the answer's free leaves. A call that goes wrong ends the reply.
solve(Shape, _, _, _) :- unsafe(Shape, Why), !, record([unsafe, Why]).
solve(Shape, Recall, Limits, Calls) :-
    begin_calls(Shape, Calls, Leaves, Tables, Current),
    catch(forall(member(Leaves, Calls), next_call(Current, Shape, Leaves, Tables, Recall, Limits)), Error,
          (arg(1, Current, Number), error_text(Error, Why), record([trouble, Number, Why]))).

%!  try_calls(+Shape, +Recall, +Limits, +Calls): the same, but a call that goes wrong is only reported as open.
try_calls(Shape, _, _, _) :- unsafe(Shape, Why), !, record([unsafe, Why]).
try_calls(Shape, Recall, Limits, Calls) :-
    begin_calls(Shape, Calls, Leaves, Tables, Current),
    forall(member(Leaves, Calls),
           catch(next_call(Current, Shape, Leaves, Tables, Recall, Limits), _,
                 (arg(1, Current, Number), record([open, Number]), record([answers])))).

begin_calls(Shape, [First|_], Leaves, Tables, Current) :-
    term_variables(Shape, Leaves),
    maplist(if_given, First, Leaves, Bound),
    prepare_tables((Bound :- Shape, ground(Leaves)), Tables),  % the second goal stands for our use of the answer
    record([answers]),
    duplicate_term(number(-1), Current).

if_given(Value, Leaf, Bound) :- (   var(Value) -> Bound = free ; Bound = Leaf ).

next_call(Current, Goal, Leaves, Tables, Recall, limits(Inferences, Most, Order)) :-
    arg(1, Current, Last), Number is Last + 1, nb_setarg(1, Current, Number),
    show_progress,
    (   ground(Leaves)
    ->  (   attempt(Tables, within(Inferences, Goal), within(Inferences, Goal)) -> row([Number]) ; true )
    ;   include(var, Leaves, Free),
        attempt(Tables, answers(Goal, Free, Recall, limits(Inferences, Most, sorted), Answers),
                answers(Goal, Free, Recall, limits(Inferences, Most, Order), Answers)),
        forall(limit(Recall, member(Answer, Answers)), answer(Number, Answer))
    ).

% A table gives its answers in an order that varies between runs, so they are sorted.
answers(Goal, Free, Recall, limits(Inferences, Most, Order), Answers) :-
    (   Order == given -> Wanted is min(Recall, Most + 1) ; Wanted is Most + 1 ),
    within(Inferences, gleaner_prover:findall(Free, limit(Wanted, task:Goal), Found)),
    length(Found, Count),
    (   Count > Most -> refuse('it has more than ~D answers (--set answers=N raises the limit)', [Most]) ; true ),
    (   Order == given -> Answers = Found ; msort(Found, Answers) ).

answer(Number, Answer) :- maplist(has_text, Answer), !, row([Number|Answer]).
answer(Number, Answer) :-
    maplist(text_or_blank, Answer, Cells),
    record([open, Number]), record([answers]), row([Number|Cells]).

text_or_blank(Term, Cell) :- (   has_text(Term) -> Cell = Term ; Cell = '$open' ).

% A stream or a cyclic term has no text that reads back, so it counts as not ground.
has_text(Term) :- ground(Term), acyclic_term(Term), \+ blob(Term, stream).

%!  cover(+Clause, +Shape, +Inferences, +Rows): the numbers of the examples that the clause covers.
cover((_ :- Body), _, _, _) :- unsafe(Body, Why), !, record([unsafe, Why]).
cover((Head :- Body), Shape, Inferences, Rows) :-
    term_variables(Shape, Leaves),
    prepare_tables((Head :- Body), Tables),
    retractall(task:'$candidate'(_)),
    add_clause(('$candidate'(Head) :- Body)),
    record([answers]),
    Proof = within(Inferences, '$candidate'(Shape)),
    (   nth0(Number, Rows, Leaves),
        show_progress,
        catch(( attempt(Tables, Proof, Proof), row([Number]), fail ), Error, true)
    ->  error_text(Error, Why), record([trouble, Number, Why])
    ;   true
    ).
