/*  The task's program in the module `task`: its declarations and its clauses. */
:- module(gleaner_program, [
    trusted/0, use_stand_ins/0, declaration/1, declare/1, combines_answers/1, built_in/1, reserved/1,
    own/1, is_own/1, has_rules/1, add_clause/1, add_clauses/1, forget/1
]).
:- use_module(goals).
:- use_module(messages).
:- use_module(stand_ins, [stand_in/1]).

:- dynamic combines_answers/1.  % Name/Arity is tabled with modes, such as `sum` or `first`

:- set_module(task:base(system)).
:- op(500, fy, task:[#, *]), op(900, xfy, task:because).  % Aleph's

trusted :- getenv('GLEANER_CHECKED', false).

use_stand_ins :- forall(stand_in(Predicate), (unlock(Predicate), task:import(gleaner_stand_ins:Predicate))).

%!  declaration(+Directive): it shapes how the task is read or run, so every worker repeats it.
declaration(op(_, _, Names)) :- \+ (sub_term(Part, Names), compound(Part), Part = _:_).
declaration(set_prolog_flag(Flag, _)) :- atom(Flag), language_flag(Flag).
declaration(table(_)) :- trusted, !.
declaration(table(Predicates)) :- plain_table(Predicates).
declaration(use_module(library(Name))) :- allowed_library(Name).

language_flag(Flag) :-
    memberchk(Flag, [double_quotes, back_quotes, character_escapes, var_prefix, rational_syntax, occurs_check, iso,
                     prefer_rationals, float_overflow, float_zero_div, float_undefined, float_rounding]).

% Other modes, such as lattice/1, name a predicate that the sandbox would not see called.
plain_table(Predicates) :- var(Predicates), !, fail.
plain_table((First, Rest)) :- !, plain_table(First), plain_table(Rest).
plain_table(Predicates) :- is_list(Predicates), !, maplist(plain_table, Predicates).
plain_table(Predicates as Options) :- !, plain_table(Predicates), ground(Options).
plain_table(Name/Arity) :- !, atom(Name), integer(Arity).
plain_table(Name//Arity) :- !, atom(Name), integer(Arity).
plain_table(Head) :- Head \= _:_, forall(arg(_, Head, Mode), (var(Mode) ; atom(Mode))).

allowed_library(_) :- trusted, !.
allowed_library(Name) :-
    ground(Name),
    memberchk(Name, [aggregate, apply, apply_macros, arithmetic, assoc, between, clpb, clpfd, clpq, clpr, dcg/basics,
                     dcg/high_order, debug, dialect/hprolog, dif, error, gensym, heaps, lists, nb_set, occurs, option,
                     ordsets, pairs, random, rbtrees, solution_sequences, sort, strings, tabling, terms, ugraphs,
                     varnumbers, when, yall]).

declare(Declaration) :- declaration(Declaration), apply_declaration(Declaration).

% Files are read in `task`, but term_to_atom/2 and write/1 follow `user`.
apply_declaration(op(Priority, Type, Names)) :-
    forall(member(Module, [task, user]), op(Priority, Type, Module:Names)).
apply_declaration(set_prolog_flag(Flag, Value)) :-
    forall(member(Module, [task, user]), set_prolog_flag(Module:Flag, Value)).
apply_declaration(table(Predicates)) :-
    table(task:Predicates),
    forall((sub_term(Head, Predicates), compound(Head), arg(_, Head, Mode), var(Mode), functor(Head, Name, Arity)),
           assertz(combines_answers(Name/Arity))).
apply_declaration(use_module(library(Name))) :-
    % Predicates that load by themselves are not imported, so that the task may define its own.
    (   memberchk(Name, [lists, apply, tabling, apply_macros, debug]) -> true ; use_module(task:library(Name)) ).

built_in(Name/Arity) :- current_predicate(system:Name/Arity).

%!  reserved(+Name/Arity): a clause for it in `user` would be no clause, or would change how Prolog itself behaves.
reserved(Name/Arity) :-
    functor(Head, Name, Arity),
    (   \+ plain_head(Head)
    ;   Arity =< 4, memberchk(Name, [term_expansion, goal_expansion, exception, resource, prolog_trace_interception])
    ;   current_predicate(user:Name/Arity), predicate_property(user:Head, multifile)
    ), !.

%!  own(+Name/Arity): the task's definition wins over a built-in or library predicate of that name.
own(Name/Arity) :-
    functor(Head, Name, Arity),
    (   is_own(Head) -> true
    ;   built_in(Name/Arity) -> unlock(Name/Arity)
    ;   current_predicate(task:Name/Arity), predicate_property(task:Head, imported_from(_)) -> abolish(task:Name/Arity)
    ;   true
    ),
    dynamic(task:Name/Arity).

unlock(Name/Arity) :-
    functor(Head, Name, Arity),
    (   built_in(Name/Arity) -> redefine_system_predicate(task:Head) ; true ).

%!  is_own(+Goal): the task defines it. The compiler gives control constructs their meaning whatever a task defines.
is_own(Goal) :-
    plain_head(Goal),
    functor(Goal, Name, Arity),
    current_predicate(task:Name/Arity),
    predicate_property(task:Goal, dynamic),
    \+ predicate_property(task:Goal, imported_from(_)),
    \+ (built_in(Name/Arity), sub_atom(Name, 0, _, _, $)).

has_rules(Goal) :- predicate_property(task:Goal, number_of_rules(Rules)), Rules > 0.

add_clause((Head :- Body0)) :- !, map_control(unshadowed, Body0, Body), assertz(task:(Head :- Body)).
add_clause(Fact) :- assertz(task:Fact).

% The compiler turns type tests into instructions, even where the task defines a predicate of that name.
unshadowed(Goal, call(Goal)) :- callable(Goal), functor(Goal, Name, Arity), built_in(Name/Arity), is_own(Goal), !.
unshadowed(Goal, Goal).

%!  add_clauses(+Name/Arity): add the predicate's clauses, which follow the request up to `end_of_file.`
add_clauses(Name/Arity) :-
    functor(Head, Name, Arity),
    repeat,
    read_term(requests, Clause, [module(system)]),
    (   Clause == end_of_file -> !
    ;   (Clause = Head ; Clause = (Head :- _)) -> add_clause(Clause), fail
    ;   refuse('a fact of ~q is damaged. Copy or learn its model again.', [Name/Arity])
    ),
    skip(requests, 0'\n).

%!  forget(+Name/Arity): drop a predicate's clauses, and every tabled answer.
forget(Name/Arity) :- own(Name/Arity), functor(Head, Name, Arity), retractall(task:Head), abolish_all_tables.
