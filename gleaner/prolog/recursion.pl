/*  Tables for recursive rules, so that they end on left recursion and on cycles in the data.

    A table drops repeated answers and changes their order. So a predicate is tabled for a goal only if nothing that the
    goal reaches can tell: no cut, once/1, findall/3 or count depends on which of its answers come, or how often.
*/
:- module(gleaner_recursion, [tables_for/2, use_tables/1]).
:- use_module(library(prolog_wrap), [wrap_predicate/4]).
:- use_module(goals).
:- use_module(program).

:- dynamic in_use/1, wrapped/1.
:- table through_table/1.

%!  use_tables(+Predicates): from now on these are tabled, and no others.
use_tables(Predicates) :-
    retractall(in_use(_)),
    forall(member(Predicate, Predicates), (wrap(Predicate), assertz(in_use(Predicate)))).

wrap(Predicate) :- wrapped(Predicate), !.
wrap(Name/Arity) :-
    functor(Head, Name, Arity),
    wrap_predicate(task:Head, recursion, Plain, gleaner_recursion:call_wrapped(Name/Arity, Plain)),
    assertz(wrapped(Name/Arity)).

call_wrapped(Predicate, Plain) :- (   in_use(Predicate) -> through_table(Plain) ; call(task:Plain) ).

through_table(Plain) :- call(task:Plain).

%!  tables_for(+Clause, -Predicates): those to table while the clause's body is proved. Its head's variables are bound.
tables_for((Head :- Body), Predicates) :-
    term_variables(Head, Bound),
    findall(call(start, Use, Callee, no), body_call(Body, scope(Body, Bound), Use, _, Callee), First),
    reached_calls(First, [], Calls),
    (   memberchk(call(_, _, opaque, _), Calls)
    ->  Predicates = []
    ;   observed(Calls, Observed),
        findall(Predicate, (cycle(Calls, Cycle), needs_table(Cycle, Calls, Observed), member(Predicate, Cycle)), Found),
        sort(Found, Predicates)
    ).

/*  The graph of calls.

    A node is a goal with `bound` or `free` for each argument, or `opaque` for a goal that could observe anything.
    An edge is call(Caller, Use, Callee, Advances). Its use says what the caller takes of the callee's answers:
    `plain` passes them on, `set` depends only on which there are, and `sequence` also on their order or number.
*/
reached_calls([], _, []).
reached_calls([Call|Calls], Seen, [Call|Reached]) :-
    Call = call(_, _, Node, _),
    (   (Node == opaque ; memberchk(Node, Seen))
    ->  reached_calls(Calls, Seen, Reached)
    ;   findall(Next, rule_call(Node, Next), Repeated), sort(Repeated, More),
        append(More, Calls, Waiting),
        reached_calls(Waiting, [Node|Seen], Reached)
    ).

rule_call(node(Name, Pattern), call(node(Name, Pattern), Use, Callee, Advances)) :-
    same_length(Pattern, Arguments), Head =.. [Name|Arguments],
    clause(task:Head, Body), Body \== true,
    maplist(if_bound, Pattern, Arguments, Given), term_variables(Given, Bound),
    body_call(Body, scope((Head :- Body), Bound), OwnUse, Goal, Callee),
    length(Pattern, Arity),
    (   combines_answers(Name/Arity) -> Use = sequence ; Use = OwnUse ),
    (   advances(Head, Body, Goal) -> Advances = yes ; Advances = no ).

if_bound(bound, Argument, Argument).
if_bound(free, _, free).

body_call(Body, Scope, Use, Goal, Callee) :-
    without_cuts(Body, Uncut),
    goal_call(Uncut, Scope, Use, Goal),
    node(Goal, Scope, Callee).

% The goals before a cut are called as by once/1. A cut inside a branch is taken to depend on every sequence.
without_cuts(Body, Uncut) :-
    phrase(conjuncts(Body), Goals),
    (   append(Before, [Goal|After], Goals), has_cut(Goal)
    ->  (   Goal == !
        ->  comma_list(First, [true|Before]), comma_list(Rest, [once(First)|After]), without_cuts(Rest, Uncut)
        ;   Uncut = call_nth(Body, _)
        )
    ;   Uncut = Body
    ).

conjuncts(Goal) --> { nonvar(Goal), Goal = (A, B) }, !, conjuncts(A), conjuncts(B).
conjuncts(Goal) --> [Goal].

has_cut(Goal) :- Goal == !, !.
has_cut(Goal) :- nonvar(Goal), control(Goal, Goals), member(Inner, Goals), has_cut(Inner), !.

%!  goal_call(+Goal, +Scope, -Use, -Called): Goal calls a rule of the task, or something opaque.
goal_call(Goal, _, plain, Goal) :- is_opaque(Goal), !.
goal_call(Goal, _, plain, Goal) :- is_own(Goal), !, has_rules(Goal).
goal_call((If -> Then), Scope, Use, Called) :- !, goal_call((once(If), Then), Scope, Use, Called).
goal_call(Goal, Scope, Use, Called) :-
    callable(Goal), inner_goals(Goal, Goals),
    member(Inner, Goals),
    goal_call(Inner, Scope, InnerUse, Called),
    (   InnerUse \== plain -> Use = InnerUse
    ;   \+ control(Goal, _), has_cut(Inner) -> Use = sequence
    ;   use(Goal, Scope, Use)
    ).

is_opaque(Goal) :- var(Goal), !.
is_opaque(Goal) :-
    callable(Goal), \+ is_own(Goal), functor(Goal, Name, _),
    memberchk(Name, [assert, asserta, assertz, retract, retractall, nb_setval, nb_setarg, b_setval, flag, gensym,
                     recorda, recordz, with_output_to]).

use(\+ _, _, set) :- !.
use(Goal, _, plain) :- control(Goal, _), !.
use(Goal, _, plain) :- functor(Goal, Name, _), memberchk(Name, [call, phrase, maplist, ^, >>]), !.
use(Goal, _, set) :- memberchk(Goal, [not(_), forall(_, _), setof(_, _, _)]), !.
use(aggregate_all(Kind, _, _), _, set) :- compound(Kind), functor(Kind, Name, 1), memberchk(Name, [set, min, max]), !.
use(once(Goal), Scope, set) :- binds_nothing_visible(Goal, Scope), !.
use(_, _, sequence).

binds_nothing_visible(Goal, scope(Clause, Bound)) :-
    term_variables(Goal, Variables),
    forall((member(Variable, Variables), \+ contains_var(Variable, Bound)),
           (occurrences_of_var(Variable, Goal, Count), occurrences_of_var(Variable, Clause, Count))).

node(Goal, _, opaque) :- is_opaque(Goal), !.
node(Goal, scope(_, Bound), node(Name, Pattern)) :- Goal =.. [Name|Arguments], maplist(binding(Bound), Arguments, Pattern).

binding(Bound, Argument, Binding) :-
    term_variables(Argument, Variables),
    (   forall(member(Variable, Variables), contains_var(Variable, Bound)) -> Binding = bound ; Binding = free ).

%!  advances(+Head, +Body, +Call): the call gets a part of a term in the head, or a number that was just computed.
%   Such recursion ends by itself, and a table would only slow it.
advances(Head, Body, Call) :-
    compound(Call), compound(Head), arg(_, Call, Argument), var(Argument),
    (   arg(_, Head, Term), compound(Term), contains_var(Argument, Term)
    ;   \+ contains_var(Argument, Head), goal_before(Body, Call, Goal), computes(Goal), contains_var(Argument, Goal)
    ), !.

goal_before(Body, Call, Goal) :-
    phrase(goals_in(Body), Goals),
    once((append(Earlier, [Found|_], Goals), Found == Call)),
    member(Goal, Earlier).

goals_in(Goal) --> { nonvar(Goal), control(Goal, Goals) }, !, foldl(goals_in, Goals).
goals_in(Goal) --> [Goal].

computes(Goal) :- nonvar(Goal), memberchk(Goal, [_ is _, succ(_, _)]).
computes(Goal) :- nonvar(Goal), Goal = (Left = Right), (compound(Left) ; compound(Right)).

%!  observed(+Calls, -Nodes): those whose sequence of answers somebody depends on.
observed(Calls, Nodes) :-
    findall(Edge, observing_edge(Calls, Edge), Edges),
    vertices_edges_to_ugraph([observer], Edges, Graph),
    reachable(observer, Graph, Nodes).

observing_edge(Calls, observer-Callee) :- member(call(_, sequence, Callee, _), Calls).
observing_edge(Calls, Caller-Callee) :- member(call(Caller, plain, Callee, _), Calls).

%!  cycle(+Calls, -Predicates): these all call each other, and one such call does not advance.
cycle(Calls, Cycle) :-
    findall(From-To, predicate_call(Calls, From, _, To, _), Edges),
    vertices_edges_to_ugraph([], Edges, Graph),
    transpose_ugraph(Graph, Backward),
    setof(From-To, Use^predicate_call(Calls, From, Use, To, no), Stalling),
    member(From-To, Stalling),
    reachable(To, Graph, Later), memberchk(From, Later),
    reachable(To, Backward, Earlier),
    ord_intersection(Later, Earlier, Cycle).

predicate_call(Calls, From, Use, To, Advances) :-
    member(call(Caller, Use, Callee, Advances), Calls),
    predicate(Caller, From), predicate(Callee, To).

predicate(node(Name, Pattern), Name/Arity) :- length(Pattern, Arity).

% A table is not sound where the recursion goes through a negation or a collection of answers.
needs_table(Cycle, Calls, Observed) :-
    \+ (member(Node, Observed), predicate(Node, Predicate), memberchk(Predicate, Cycle)),
    \+ (predicate_call(Calls, From, set, To, _), memberchk(From, Cycle), memberchk(To, Cycle)),
    \+ (member(Name/Arity, Cycle), functor(Head, Name, Arity), predicate_property(task:Head, tabled)).
