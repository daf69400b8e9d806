/*  The task's program in the module `task`: its declarations, its clauses and its sandbox. */
:- module(gleaner_program, [declaration/1, declare/1, own/1, add_clause/1, add_clauses/1, forget/1, unsafe/3]).
:- use_module(wire).

:- set_module(task:base(system)).
:- op(500, fy, task:(#)).

%!  declaration(+Directive): it shapes how the task is read or run, so every worker repeats it.
declaration(op(_, _, Names)) :- \+ (sub_term(Part, Names), compound(Part), Part = _:_).
declaration(set_prolog_flag(Flag, _)) :- memberchk(Flag, [double_quotes, back_quotes, occurs_check]).
declaration(table(_)) :- trusted, !.
declaration(table(Predicates)) :-  % the sandbox would not see what lattice/1 and po/1 call
    \+ (sub_term(Part, Predicates), compound(Part), memberchk(Part, [_:_, lattice(_), po(_)])).
declaration(use_module(library(Name))) :- allowed_library(Name).

allowed_library(_) :- trusted, !.
allowed_library(Name) :-
    ground(Name),
    memberchk(Name, [aggregate, apply, apply_macros, arithmetic, assoc, between, clpb, clpfd, clpq, clpr, dcg/basics,
                     dcg/high_order, debug, dialect/hprolog, dif, error, heaps, lists, nb_set, occurs, option, ordsets,
                     pairs, random, rbtrees, solution_sequences, sort, strings, tabling, terms, ugraphs, varnumbers,
                     when, yall]).

declare(Declaration) :- declaration(Declaration), apply_declaration(Declaration).

apply_declaration(op(Priority, Type, Names)) :- op(Priority, Type, task:Names).
apply_declaration(set_prolog_flag(Flag, Value)) :- set_prolog_flag(task:Flag, Value).
apply_declaration(table(Predicates)) :- table(task:Predicates).
apply_declaration(use_module(library(Name))) :-
    % Predicates that load by themselves are not imported, so that the task may define its own.
    (   memberchk(Name, [lists, apply, tabling, apply_macros]) -> true ; use_module(task:library(Name)) ).

%!  own(+Name/Arity): the task's definition wins over a built-in or library predicate of that name.
own(Name/Arity) :-
    functor(Head, Name, Arity),
    (   current_predicate(system:Name/Arity) -> redefine_system_predicate(task:Head) ; true ),
    (   current_predicate(task:Name/Arity), predicate_property(task:Head, imported_from(Library)), Library \== system
    ->  abolish(task:Name/Arity)
    ;   true
    ),
    dynamic(task:Name/Arity).

add_clause((Head :- Body0)) :- !, unshadowed(Body0, Body), assertz(task:(Head :- Body)).
add_clause(Fact) :- assertz(task:Fact).

% The compiler turns type tests into instructions, even where the task defines a predicate of that name.
unshadowed(Goal, Goal) :- var(Goal), !.
unshadowed(Goal0, Goal) :-
    Goal0 =.. [Control|Goals0], memberchk(Control, [',', ;, ->, *->, \+]), !,
    maplist(unshadowed, Goals0, Goals),
    Goal =.. [Control|Goals].
unshadowed(Goal, call(Goal)) :-
    functor(Goal, Name, Arity), current_predicate(system:Name/Arity),
    predicate_property(task:Goal, dynamic), \+ predicate_property(task:Goal, imported_from(_)), !.
unshadowed(Goal, Goal).

%!  add_clauses(+Name/Arity): add the predicate's clauses, which follow the request up to `end_of_file.`
add_clauses(Name/Arity) :-
    functor(Head, Name, Arity),
    repeat,
    read(requests, Clause),
    (   Clause == end_of_file -> !
    ;   (Clause = Head ; Clause = (Head :- _)) -> add_clause(Clause), fail
    ;   refuse('a fact of ~q is damaged. Copy or learn its model again.', [Name/Arity])
    ),
    skip(requests, 0'\n).

%!  forget(+Name/Arity): drop a predicate's clauses, and every tabled answer.
forget(Name/Arity) :- own(Name/Arity), functor(Head, Name, Arity), retractall(task:Head), abolish_all_tables.

trusted :- getenv('GLEANER_TRUSTED', true).

%!  unsafe(+Goal, -Undefined, -Why): Why is `no` if Goal stays in the sandbox.
%   Undefined lists the predicates that it calls and nothing defines. From now on they fail.
unsafe(Goal, Undefined, Why) :-
    use_module(library(sandbox), []),
    catch(sandbox:safe_goal(task:Goal), Error, true),
    (   var(Error)
    ->  Undefined = [], Why = no
    ;   Error = error(existence_error(procedure, Missing0), _),
        strip_module(task:Missing0, task, Missing), functor(Missing, Name, Arity),
        \+ current_predicate(task:Name/Arity)
    ->  dynamic(task:Name/Arity),
        Undefined = [Name/Arity|More],
        unsafe(Goal, More, Why)
    ;   Undefined = [],
        (   trusted -> Why = no ; objection(Error, Why) )
    ).

objection(error(permission_error(call, sandboxed, Goal0), sandbox(_, Callers)), Why) :- !,
    (   nextto(Goal1, task:_, [Goal0|Callers]) -> true ; Goal1 = Goal0 ),
    strip_module(Goal1, _, Goal), functor(Goal, Name, Arity),
    format(string(Why), 'it calls ~q', [Name/Arity]).
objection(error(instantiation_error, _), "it calls a goal that is known only when it runs") :- !.
objection(Error, Why) :- error_text(Error, Why).

:- multifile sandbox:safe_primitive/1.

% Printing is harmless, since the output goes nowhere.
sandbox:safe_primitive(system:Goal) :-
    member(Goal, [write(_), writeq(_), write_canonical(_), print(_), nl, tab(_), put_char(_), flush_output]).
