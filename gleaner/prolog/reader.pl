/*  Reads a task's background, and sends what it holds to Python.

    Clauses stream through without being stored. Only a task with a directive or an expansion that must be run is read
    again, into the database, which is sent at the end.
*/
:- module(gleaner_reader, [read_background/2]).
:- use_module(clauses).
:- use_module(conditionals).
:- use_module(directives).
:- use_module(messages).
:- use_module(notes).
:- use_module(program).
:- use_module(source).
:- use_module(wire).

:- dynamic library_folder/1, loaded/1, reading/1, postponed/2.

read_background(File, Library) :-
    assertz(library_folder(Library)),
    current_syntax(Syntax),
    catch(load(File), must_run_directives, read_into_database(File, Syntax)),
    end_clauses(File).

read_into_database(File, Syntax) :-
    tell_python([restart]),
    retractall(loaded(_)), leave_section, restore_syntax(Syntax),
    start_storing,
    load(File).

%!  load(+File): as consult/1 does, but only once.
load(File) :- loaded(Other), same_file(File, Other), !.
load(File) :-
    assertz(loaded(File)),
    current_syntax(Syntax),
    setup_call_cleanup(enter_file, include_terms(File), leave_file(Module)),
    (   Module == none -> true ; restore_flags(Syntax) ),
    leave_section,
    end_block,
    forall(retract(postponed(File, Goal-Where)), run(Goal, Where)).

%!  include_terms(+File): as include/1 does.
include_terms(File) :- reading(Other), same_file(File, Other), !.
include_terms(File) :-
    tell_python([file, File]), flush_output(replies),
    setup_call_cleanup(asserta(reading(File)), each_term(File, [], take), once(retract(reading(_)))).

take(Term, _, _, _) :- continues_block(Term), !.
take(Term, Where, _, In) :-
    (   subsumes_term((:- _), Term), Term = (:- Directive), is_conditional(Directive)
    ->  must_store, conditional(Directive, Where, In)
    ;   has_expansions
    ->  expanded(Term, Where, Terms), forall(member(Result, Terms), take_expanded(Result, Where, In))
    ;   take_expanded(Term, Where, In)
    ).

take_expanded(Term, Where, _) :- var(Term), !, take_clause(Term, Where).
take_expanded((:- Directive), Where, In) :- !, directive(Directive, Where, In).
take_expanded((?- Directive), Where, In) :- !, directive(Directive, Where, In).
take_expanded(_, _, _) :- section(_), !.
take_expanded(Clause, Where, _) :- take_clause(Clause, Where).

directive(Goal, Where, _) :- \+ callable(Goal), Goal \== [], !, warn(Where, 'this directive is not a goal.', []).
directive(Module:Goal, Where, In) :- is_own_module(Module), !, directive(Goal, Where, In).
directive((A,B), Where, In) :- term_variables(A, []), is_declarative(A), !, directive(A, Where, In), directive(B, Where, In).
directive(encoding(Encoding), _, In) :- !, set_stream(In, encoding(Encoding)).
directive(module(Name, Exports), Where, _) :- !, begin_module(Name, Exports, Where).
directive(Goal, _, _) :- without_effect(Goal), !.
directive(Goal, File:_, _) :- enter_section(Goal), !, (section(Kind) -> tell_python([section, Kind, File]) ; true).
directive(Goal, Where, _) :- bias(Goal, Where), !.
directive(include(Source), Where, _) :- !, source(include_terms, Source, Where).
directive(Goal, Where, _) :- sources(Goal, Sources), !, forall(member(Source, Sources), source(load, Source, Where)).
directive(dynamic(Predicates), _, _) :- !,
    forall((sub_term(Part, Predicates), indicator(Part, Predicate)), declare_dynamic(Predicate)).
directive(Goal, Where, _) :- declaration(Goal), !, send_declaration(Goal, Where).
directive(table(_), File:Line, _) :- !,
    refuse('~w:~d: a table that calls a predicate to join its answers, or is of another module, needs --trust.',
           [File, Line]).
directive(_, _, _) :- must_store, fail.
directive(abolish(Name, Arity), _, _) :- atom(Name), integer(Arity), !, abolish_clauses(Name/Arity).
directive(abolish(Name/Arity), _, _) :- atom(Name), integer(Arity), !, abolish_clauses(Name/Arity).
directive(initialization(Goal), Where, In) :- !, directive(initialization(Goal, after_load), Where, In).
directive(initialization(Goal, now), Where, _) :- !, run(Goal, Where).
directive(initialization(Goal, after_load), Where, _) :- !,
    once((reading(File), loaded(File))),
    assertz(postponed(File, Goal-Where)).
directive(Goal, Where, _) :- run(Goal, Where).

% The reader takes such a goal itself. Any other may fail or give several answers, which the next goal depends on.
is_declarative(Goal) :-
    (   without_effect(Goal) ; declaration(Goal) ; sources(Goal, _)
    ;   functor(Goal, Name, _),
        memberchk(Name, [dynamic, include, abolish, set, aleph_set, mode, modeh, modeb, determination])
    ), !.

indicator(Term, _) :- \+ ground(Term), !, fail.
indicator(Name/Arity, Name/Arity) :- atom(Name), integer(Arity).
indicator(Name//Own, Name/Arity) :- atom(Name), integer(Own), Arity is Own + 2.

without_effect(discontiguous(_)).
without_effect(multifile(_)).
without_effect(style_check(_)).
without_effect(no_style_check(_)).
without_effect(meta_predicate(_)).
without_effect(export(_)).
without_effect(set_prolog_flag(Flag, _)) :- memberchk(Flag, [unknown, optimise, verbose, verbose_load, generate_debug_info]).
without_effect(redefine_system_predicate(_)).
without_effect(use_module(library(aleph))).
without_effect(Goal) :- memberchk(Goal, [aleph, aleph_read_all, begin_bg, end_bg]).

% A module starts with the default flags. The operators that it exports serve its own text too.
begin_module(Name, Exports, Where) :-
    enter_module(Name),
    maplist(declare, [set_prolog_flag(double_quotes, string), set_prolog_flag(back_quotes, codes)]),
    forall((is_list(Exports), member(Export, Exports), subsumes_term(op(_, _, _), Export)),
           send_declaration(Export, Where)).

current_syntax(syntax(Operators, Flags)) :-
    findall(op(Priority, Type, Name), current_op(Priority, Type, task:Name), Operators),
    findall(set_prolog_flag(Flag, Value),
            (member(Flag, [double_quotes, back_quotes, character_escapes, var_prefix]), current_prolog_flag(task:Flag, Value)),
            Flags).

restore_syntax(syntax(Operators, Flags)) :-
    current_syntax(syntax(Now, _)),
    forall((member(op(Priority, Type, Name), Now), \+ memberchk(op(Priority, Type, Name), Operators)),
           declare(op(0, Type, Name))),
    forall((member(Operator, Operators), \+ memberchk(Operator, Now)), declare(Operator)),
    maplist(declare, Flags).

restore_flags(syntax(_, Flags)) :-
    current_syntax(syntax(_, Now)),
    forall((member(Flag, Flags), \+ memberchk(Flag, Now)), send_declaration(Flag, none:0)).

send_declaration(Goal, Where) :-
    catch((Goal = table(_), \+ storing -> true ; declare(Goal)), Error, true),
    (   var(Error)
    ->  term_text(Goal, Text), tell_python([declaration, Text])
    ;   error_text(Error, Why), skipped(Goal, Where, Why)
    ).

sources(Sources, Sources) :- is_list(Sources).
sources(Goal, Sources) :-
    compound(Goal), Goal =.. [Name, Source|Options], length(Options, Count),
    memberchk(Name-Count, [consult-0, reconsult-0, ensure_loaded-0, compile-0, load_files-0, load_files-1, use_module-0,
                           use_module-1, reexport-0, reexport-1, autoload-0, autoload-1]),
    (   is_list(Source) -> Sources = Source ; Sources = [Source] ).

source(_, Source, File:Line) :- \+ ground(Source), !,
    refuse('~w:~d: a file name is a variable. Put it in single quotes.', [File, Line]).
source(_, library(Name), Where) :- !,
    (   declaration(use_module(library(Name)))
    ->  send_declaration(use_module(library(Name)), Where)
    ;   skipped(use_module(library(Name)), Where, "that library is not allowed without --trust")
    ).
source(Read, gleaner(Name), Where) :- !, library_folder(Folder), find_file(Name, Folder, Where, Found), call(Read, Found).
source(Read, -Source, Where) :- !, source(Read, Source, Where).
source(Read, Source, File:Line) :-
    file_directory_name(File, Folder), find_file(Source, Folder, File:Line, Found), call(Read, Found).

find_file(Source, Folder, File:Line, Found) :-
    format(atom(Name), '~w', [Source]),
    directory_file_path(Folder, Name, Base),
    (   member(Suffix, ['.pl', '.yap', '.prolog', '']),
        atom_concat(Base, Suffix, Found),
        (   exists_file(Found) -> true ; tell_python([file, Found]), fail )
    ->  true
    ;   refuse('~w:~d: there is no file ~w or ~w.pl. Add it, or correct the name.', [File, Line, Base, Base])
    ).
