/*  The clauses that the reader finds. Each is made a plain clause, and is sent to Python or stored for directives. */
:- module(gleaner_clauses, [
    take_clause/2, continues_block/1, declare_dynamic/1, abolish_clauses/1, end_clauses/1, not_a_goal_in/2,
    storing/0, start_storing/0, must_store/0,
    enter_file/0, leave_file/1, enter_module/1, is_own_module/1
]).
:- use_module(directives).
:- use_module(goals).
:- use_module(limits).
:- use_module(messages).
:- use_module(notes).
:- use_module(program).
:- use_module(wire).

:- dynamic
    storing/0,
    origin/4,        % Name, Arity, Module, File:Line of a predicate's first clause
    located/2,       % Name, Arity: Python knows where its first fact is
    single_sided/3,  % Name, Arity, File:Line
    open_module/1,   % for each file that is being read, the innermost first
    own_module/1.

start_storing :-
    retractall(origin(_, _, _, _)), retractall(located(_, _)), retractall(single_sided(_, _, _)),
    assertz(storing).

must_store :- (   storing -> true ; throw(must_run_directives) ).

% A task's modules share one name space, so that modes can name any of their predicates.
enter_file :- asserta(open_module(none)).
leave_file(Module) :- once(retract(open_module(Module))).
enter_module(Name) :- leave_file(_), asserta(open_module(Name)), assertz(own_module(Name)).

is_own_module(Module) :- atom(Module), (Module == user ; own_module(Module)), !.

%!  continues_block(+Term): send it if it is one more fact of the predicate before it. That is the bulk of a large task.
continues_block(Term) :-
    nb_current(gleaner_block, Name/Arity),
    compound(Term), compound_name_arity(Term, Name, Arity), ground(Term),
    compound_name_arguments(Term, _, Arguments),
    row(Arguments).

%!  take_clause(+Term, +Where)
take_clause(Term, Where) :- var(Term), !, not_a_clause(Term, Where).
take_clause(Module:Term, Where) :- !, take_qualified(Module, Term, Term, Where).
take_clause((Qualified :- Body), Where) :- nonvar(Qualified), Qualified = Module:Head, !,
    take_qualified(Module, Head, (Head :- Body), Where).
take_clause((Head :- Body), Where) :- (Head == false ; Head == aleph_false), !, take_rule('aleph false', Body, Where).
take_clause((Head :- Body), Where) :- !, take_rule(Head, Body, Where).
take_clause((Head --> Body), Where) :- !, dcg_translate_rule((Head --> Body), Clause), take_clause(Clause, Where).
take_clause((Left => Body), Where) :- !, take_single_sided(Left, Body, Where).
take_clause(Fact, Where) :- take_plain(Fact, true, Where).

take_qualified(Module, Head, Clause, Where) :-
    (   (is_own_module(Module) ; Module == system, nonvar(Head), is_expansion(Head))
    ->  take_clause(Clause, Where)
    ;   warn(Where, 'a clause for another module is skipped.', [])
    ).

take_rule(Head, Body0, File:Line) :-
    (   not_a_goal_in(Body0, Term)
    ->  refuse('~w:~d: ~q in the body of this rule is not a goal.', [File, Line, Term])
    ;   sub_term(Part, Head-Body0), compound(Part), compound_name_arity(Part, '.', 2)
    ->  refuse('~w:~d: the dot notation of dicts is not supported. Write get_dict/3, or put a space after a full stop.',
               [File, Line])
    ;   has_expansions
    ->  expanded_body(File:Line, Body0, Body1)
    ;   Body1 = Body0
    ),
    map_goals(unqualified, Body1, Body),
    take_plain(Head, Body, File:Line).

not_a_goal_in(Body, _) :- var(Body), !, fail.
not_a_goal_in((A,B), Term) :- !, (not_a_goal_in(A, Term) ; not_a_goal_in(B, Term)).
not_a_goal_in(Term, Term) :- \+ callable(Term).

unqualified(Qualified, Goal) :- nonvar(Qualified), Qualified = Module:Goal, is_own_module(Module), !.
unqualified(Goal, Goal).

% `Head, Guard => Body` matches a call without binding it, and commits once the guard holds.
take_single_sided(Left, Body, Where) :-
    (   nonvar(Left), Left = (Head, Guard0) -> true ; Head = Left, Guard0 = true ),
    (   plain_head(Head) -> true ; not_a_clause(Head, Where) ),
    move_into_head(Guard0, Head, Guard),
    functor(Head, Name, Arity), functor(Call, Name, Arity),
    (   single_sided(Name, Arity, _) -> true ; assertz(single_sided(Name, Arity, Where)) ),
    take_rule(Call, (subsumes_term(Head, Call), Head = Call, Guard, !, Body), Where).

% SWI-Prolog treats `Argument = Term` at the start of a guard as a part of the head.
move_into_head(Guard0, Head, Guard) :-
    (   nonvar(Guard0), Guard0 = (First, Rest) -> true ; First = Guard0, Rest = true ),
    (   nonvar(First), (First = (Variable = Term) ; First = (Term = Variable)), var(Variable), nonvar(Term),
        compound(Head), arg(_, Head, Argument), Argument == Variable, unify_with_occurs_check(Variable, Term)
    ->  move_into_head(Rest, Head, Guard)
    ;   Guard = Guard0
    ).

take_plain(Head, Body, Where) :-
    (   callable(Head) -> functor(Head, Name, Arity) ; not_a_clause(Head, Where) ),
    once(open_module(Module) ; Module = none),
    (   origin(Name, Arity, Module, _) -> true ; begin_predicate(Head, Module, Where) ),
    (   storing -> add_clause((Head :- Body)), show_progress ; send_clause(Head, Body, Where) ).

begin_predicate(Head, Module, File:Line) :-
    functor(Head, Name, Arity),
    (   \+ plain_head(Head)
    ->  not_a_clause(Head, File:Line)
    ;   is_expansion(Head)
    ->  must_store
    ;   origin(Name, Arity, Other, OtherFile:_), Other \== Module, Module \== none, Other \== none
    ->  refuse('~w:~d: ~q is defined in ~w too, and a task\'s modules share their predicates. Rename one of the two.',
               [File, Line, Name/Arity, OtherFile])
    ;   true
    ),
    assertz(origin(Name, Arity, Module, File:Line)),
    (   storing -> own(Name/Arity), note_expansions ; true ).

not_a_clause(Term, File:Line) :-
    refuse('~w:~d: ~W is not a fact or a rule. End each with a full stop, not a comma.',
           [File, Line, Term, [quoted(true), max_depth(6)]]).

declare_dynamic(Name/Arity) :-
    term_text(Name, Text), tell_python([facts, Text, Arity]),
    (   storing -> own(Name/Arity) ; true ).

abolish_clauses(Name/Arity) :- functor(Head, Name, Arity), (is_own(Head) -> retractall(task:Head) ; true).

%!  end_clauses(+File): the whole background has been read.
end_clauses(File) :-
    forall(retract(single_sided(Name, Arity, Where)),
           (functor(Call, Name, Arity), take_plain(Call, throw(error(existence_error(matching_rule, Call), _)), Where))),
    forall((storing, stored_clause(File, Head, Body, Where)), send_clause(Head, Body, Where)).

stored_clause(File, Head, Body, Where) :-
    current_predicate(task:Name/Arity),
    functor(Head, Name, Arity),
    is_own(Head), \+ is_expansion(Head), \+ sub_atom(Name, 0, _, _, $),
    (   origin(Name, Arity, _, Where) -> true ; Where = File:0 ),
    clause(task:Head, Body).

send_clause(Head, Body, File:Line) :-
    Body == true, ground(Head), Head =.. [Name, Arg|Args], !,
    functor(Head, _, Arity),
    (   nb_current(gleaner_block, Name/Arity)
    ->  true
    ;   term_text(Name, Text),
        (   located(Name, Arity) -> true ; assertz(located(Name, Arity)), record([origin, File, Line, Text, Arity]) ),
        record([facts, Text, Arity]), nb_setval(gleaner_block, Name/Arity)
    ),
    row([Arg|Args]).
send_clause(Head, Body, File:Line) :-
    functor(Head, Name, Arity),
    maplist(term_text, [Name, (Head :- Body)], [NameText, Text]),
    (   term_size(Head-Body, Size), Size < 200 -> clause_tree(Head, Body, Tree) ; Tree = [] ),
    tell_python([rule, File, Line, NameText, Arity, Text|Tree]).
