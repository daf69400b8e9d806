/*  The limits that Prolog itself can keep. Python watches the worker's time and memory: see watch.py. */
:- module(gleaner_limits, [set_limit/2, limit_value/2, within/2, passes_a_limit/1, show_progress/0]).
:- use_module(messages).

:- dynamic limit_value/2.

set_limit(memory, Megabytes) :- !,
    Half is Megabytes * 500 000,  % growing a stack takes room for the old one too
    set_prolog_flag(stack_limit, Half),
    set_prolog_flag(table_space, Half).
set_limit(Name, Value) :-
    retractall(limit_value(Name, _)),
    assertz(limit_value(Name, Value)).

%!  within(+Inferences, +Goal): prove a goal of the task once.
within(Inferences, Goal) :-
    call_with_inference_limit(task:Goal, Inferences, Result), !,
    (   Result == inference_limit_exceeded
    ->  refuse('it ran past ~D inferences (--set inferences=N raises the limit)', [Inferences])
    ;   true
    ).

%!  passes_a_limit(+Exception): a task may not catch it.
passes_a_limit(Exception) :- Exception == inference_limit_exceeded.
passes_a_limit(Exception) :- subsumes_term(error(resource_error(_), _), Exception).

%!  show_progress: tell Python, at most ten times a second, that one more call has ended.
show_progress :-
    get_time(Now),
    (   nb_current(gleaner_progress_shown, Last), Now - Last < 0.1
    ->  true
    ;   nb_setval(gleaner_progress_shown, Now),
        put_char(replies, '\2\'),
        flush_output(replies)
    ).
