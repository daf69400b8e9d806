/*  The worker's loop. A task lives in the module `task`, and whatever it prints is discarded. */
:- module(gleaner_server, []).
:- use_module(constraints).
:- use_module(examples).
:- use_module(limits).
:- use_module(messages).
:- use_module(program).
:- use_module(prover).
:- use_module(reader).
:- use_module(sandbox).
:- use_module(wire).

%!  connect: open the pipes to Python. The operating system forbids that once the worker is confined.
connect :-
    open_pipe('GLEANER_REQUESTS', read, requests),
    open_pipe('GLEANER_REPLIES', write, replies),
    open_null_stream(Null),
    set_stream(Null, alias(user_output)),
    set_stream(Null, alias(user_error)),
    set_output(Null),
    set_prolog_flag(agc_margin, 0).

open_pipe(Variable, Mode, Alias) :-
    getenv(Variable, Path),
    open(Path, Mode, _, [alias(Alias), encoding(utf8), bom(false), buffer(full)]).

serve :-
    discard_messages,
    use_stand_ins,
    repeat,
    read_line_to_string(requests, Line),
    (   Line == end_of_file
    ->  !
    ;   catch(handle(Line), Exception, (error_text(Exception, Text), record([error, Text]))),
        record([end]),
        flush_output(replies),
        fail
    ).

handle(Line) :-
    term_string(Request, Line, [module(system), quasi_quotations(_)]),
    (   request(Request) -> true ; refuse('SWI-Prolog could not handle ~w', [Line]) ).

request(set_limit(Name, Value)) :- set_limit(Name, Value).
request(read_background(File, Library)) :- read_background(File, Library).
request(read_examples(File, Shape, Which)) :- read_examples(File, Shape, Which).
request(first_predicate(File, Which)) :- first_predicate(File, Which).
request(parse_example(Text, Shape)) :- parse_example(Text, Shape).
request(parse_clause(Text)) :- parse_clause(Text).
request(echo(Terms)) :- record([terms]), forall(member(Term, Terms), row([Term])).
request(built_in(Predicates)) :- name_those(built_in, Predicates).
request(reserved(Predicates)) :- name_those(reserved, Predicates).
request(declare(Declaration)) :- declare(Declaration).
request(own(Predicates)) :- maplist(own, Predicates).
request(add_clauses(Predicate)) :- add_clauses(Predicate), forget_analyses.
request(forget(Predicates)) :- maplist(forget, Predicates), forget_analyses.
request(check(Goal)) :- check(Goal).
request(solve(Goal, Recall, Limits, Calls)) :- solve(Goal, Recall, Limits, Calls).
request(try_calls(Goal, Recall, Limits, Calls)) :- try_calls(Goal, Recall, Limits, Calls).
request(cover(Clause, Shape, Inferences, Rows)) :- cover(Clause, Shape, Inferences, Rows).
request(offer_helpers(Settings)) :- offer_helpers(Settings).
request(judge(Which, Clause, Inferences)) :- judge(Which, Clause, Inferences).
request(costs(Clauses, Inferences)) :- costs(Clauses, Inferences).
request(refinements(Parent, Most, Inferences)) :- refinements(Parent, Most, Inferences).

name_those(Test, Predicates) :-
    forall((member(Name/Arity, Predicates), call(Test, Name/Arity)),
           (term_text(Name, Text), record([predicate, Text, Arity]))).
