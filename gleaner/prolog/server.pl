/*  The worker's loop. A task lives in the module `task`, and whatever it prints is discarded. */
:- module(gleaner_server, []).
:- use_module(wire).
:- use_module(program).
:- use_module(reader).
:- use_module(prover).
:- use_module(constraints).

serve :-
    pipe('GLEANER_REQUESTS', read, requests),
    pipe('GLEANER_REPLIES', write, replies),
    open_null_stream(Null),
    set_stream(Null, alias(user_output)),
    set_stream(Null, alias(user_error)),
    set_output(Null),
    set_prolog_flag(agc_margin, 0),
    repeat,
    read_line_to_string(requests, Line),
    (   Line == end_of_file
    ->  !
    ;   catch(handle(Line), Exception, (error_text(Exception, Text), record([error, Text]))),
        record([end]),
        flush_output(replies),
        fail
    ).

pipe(Variable, Mode, Alias) :-
    getenv(Variable, Path),
    open(Path, Mode, _, [alias(Alias), encoding(utf8), bom(false), buffer(full)]).

handle(Line) :-
    term_string(Request, Line, [quasi_quotations(_)]),
    (   request(Request) -> true ; refuse('SWI-Prolog could not handle ~w', [Line]) ).

request(read_background(File, Library)) :- read_background(File, Library).
request(limit(Name, Value)) :- nb_setval(Name, Value).
request(read_examples(File, Shape, Which)) :- read_examples(File, Shape, Which).
request(first_predicate(File, Which)) :- first_predicate(File, Which).
request(echo(Terms)) :- record([terms]), forall(member(Term, Terms), row([Term])).
request(built_in(Predicates)) :-
    forall((member(Name/Arity, Predicates), current_predicate(system:Name/Arity)),
           (term_text(Name, Text), record([predicate, Text, Arity]))).
request(parse_example(Text, Shape)) :- parse_example(Text, Shape).
request(parse_clause(Text)) :- parse_clause(Text).
request(declare(Declaration)) :- declare(Declaration).
request(own(Predicates)) :- maplist(own, Predicates).
request(add_clauses(Predicate)) :- add_clauses(Predicate).
request(forget(Predicates)) :- maplist(forget, Predicates), retractall(gleaner_prover:verdict(_, _)).
request(check(Goal)) :- check(Goal).
request(solve(Goal, Recall, Limits, Calls)) :- solve(Goal, Recall, Limits, Calls).
request(cover(Clause, Shape, Inferences, Rows)) :- cover(Clause, Shape, Inferences, Rows).
request(offer_hooks) :- offer_hooks.
request(judge(Which, Clause, Inferences)) :- judge(Which, Clause, Inferences).
