/*  The sandbox's first wall: before a goal runs, follow it through every rule that it can reach, and admit it only if
    all that it calls is the task's own or is pure. host.py has the second wall.
*/
:- module(gleaner_sandbox, [inspect/3, objection/2]).
:- use_module(library(assoc)).
:- use_module(goals).
:- use_module(program).
:- use_module(pure).

%!  inspect(+Goal, -Undefined, -Unsafe): the predicates that Goal reaches and nothing defines, and the reasons against it.
inspect(Goal, Undefined, Unsafe) :-
    empty_assoc(Nothing),
    visit(0, Goal, found(Nothing, []), found(_, Newest)),
    reverse(Newest, Repeated), list_to_set(Repeated, Findings),
    findall(Predicate, member(undefined(Predicate), Findings), Undefined),
    findall(Finding, (\+ trusted, member(Finding, Findings), Finding \= undefined(_)), Unsafe).

%!  objection(+Finding, -Text)
objection(impure(Predicate), Text) :- format(string(Text), 'it calls ~q', [Predicate]).
objection(unknown_goal, "it calls a goal that is known only when it runs").

% The state holds the calls that were visited, and the findings. Depth counts the calls that pass goals on.
visit(_, Goal) --> { var(Goal) }, !, note(unknown_goal).
visit(_, Goal) --> { \+ callable(Goal) }, !.  % it raises when it runs
visit(Depth, Library:Goal) --> { names_its_library(Library, Goal) }, !, visit(Depth, Goal).
visit(_, Module:Goal) --> !, { indicator(Goal, Predicate) }, note(impure(Module:Predicate)).
visit(Depth, Goal) --> { is_own(Goal) }, !, visit_own(Depth, Goal).
visit(Depth, Goal) --> { changes_database(Goal, Body) }, !, visit(Depth, Body).
visit(Depth, Goal) --> { pure(Goal) }, !, { inner_goals(Goal, Goals) }, foldl(visit(Depth), Goals).
visit(_, Goal) -->
    { indicator(Goal, Predicate) },
    (   { plain_head(Goal), \+ predicate_property(task:Goal, visible) }
    ->  note(undefined(Predicate))
    ;   note(impure(Predicate))
    ).

% Most predicates are safe whatever their arguments. One that calls an argument is followed for each call.
visit_own(_, Goal, State, State) :- \+ has_rules(Goal), !.
visit_own(Depth, Goal, State0, State) :-
    functor(Goal, Name, Arity), functor(General, Name, Arity),
    State0 = found(Visited0, Findings0),
    (   \+ get_assoc(Name/Arity, Visited0, calls_an_argument),
        visit_rules(Depth, General, found(Visited0, []), found(Visited, New)),
        \+ memberchk(unknown_goal, New)
    ->  append(New, Findings0, Findings),
        State = found(Visited, Findings)
    ;   Depth < 100, \+ memberchk(unknown_goal, Findings0)
    ->  put_assoc(Name/Arity, Visited0, calls_an_argument, Visited),
        Deeper is Depth + 1,
        visit_rules(Deeper, Goal, found(Visited, Findings0), State)
    ;   note(unknown_goal, State0, State)
    ).

visit_rules(Depth, Goal, found(Visited0, Findings), State) :-
    variant_sha1(Goal, Key),
    (   get_assoc(Key, Visited0, _)
    ->  State = found(Visited0, Findings)
    ;   put_assoc(Key, Visited0, visited, Visited),
        findall(Body, (clause(task:Goal, Body), Body \== true), Bodies),
        foldl(visit(Depth), Bodies, found(Visited, Findings), State)
    ).

note(Finding, found(Visited, Findings), found(Visited, [Finding|Findings])).

indicator(Goal, Name/Arity) :- callable(Goal), !, functor(Goal, Name, Arity).
indicator(_, '_').

% As in lists:member(X,L). The goals that such a call passes on would run in the library, and not in the task.
names_its_library(Library, Goal) :-
    atom(Library), plain_head(Goal),
    \+ is_own(Goal),
    predicate_property(task:Goal, implementation_module(Library)),
    \+ predicate_property(task:Goal, meta_predicate(_)).

%!  changes_database(+Goal, -Body): it reads or changes the task's own clauses, and may add a rule with that body.
changes_database(Goal, Body) :-
    Goal =.. [Name, Clause], memberchk(Name, [assert, asserta, assertz]), nonvar(Clause),
    (   Clause = (Head :- Body) -> true ; Head = Clause, Body = true ),
    may_be_own(Head).
changes_database(retract(Clause), true) :- nonvar(Clause), (Clause = (Head :- _) -> true ; Head = Clause), may_be_own(Head).
changes_database(retractall(Head), true) :- may_be_own(Head).
changes_database(clause(Head, _), true) :- may_be_own(Head).

may_be_own(Head) :- is_own(Head), !.
may_be_own(Head) :- plain_head(Head), functor(Head, Name, Arity), \+ current_predicate(task:Name/Arity), \+ built_in(Name/Arity).
