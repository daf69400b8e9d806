% Measures Aleph, whose file is the program's argument. Run by aleph.py in a scratch folder that holds
% train.f, train.n and, for accuracy, test.f and test.n. Figures go to result.json.

:- module(aleph_driver, [measure_rate/3, measure_accuracy/2]).
:- use_module(library(broadcast)).
:- current_prolog_flag(argv, Arguments), last(Arguments, Aleph), load_files(user:Aleph, []).

%!  measure_rate(+Background, +Settings, +Seconds)
%   Saturate and reduce one seed after another for about Seconds.
measure_rate(Background, Settings, Seconds) :-
    timed(load_task(Background, Settings), LoadSeconds),
    aggregate_all(count, user:example(_, pos, _), Positives),
    get_time(Start),
    Deadline is Start + Seconds,
    timed(search_until(Deadline, Positives, 0), SearchSeconds),
    clauses_constructed(Clauses),
    report([load_seconds-LoadSeconds, clauses-Clauses, search_seconds-SearchSeconds]).

%!  measure_accuracy(+Background, +Settings)
%   Induce a theory, and classify the test examples with it.
measure_accuracy(Background, Settings) :-
    load_task(Background, Settings),
    timed(user:induce, Seconds),
    user:test('test.f', noshow, TruePositives, Positives),
    user:test('test.n', noshow, FalsePositives, Negatives),
    Accuracy is float((TruePositives + Negatives - FalsePositives) / (Positives + Negatives)),
    clauses_constructed(Clauses),
    report([accuracy-Accuracy, induce_seconds-Seconds, clauses-Clauses]).

load_task(Background, Settings) :-
    set_random(seed(0)),
    % Between the background and the examples is where our settings can override the task's own.
    listen(background(loaded), apply_settings(Settings)),
    user:read_all(Background, train),
    % Printing every clause would take time from the search.
    user:set(verbosity, 0).

apply_settings(Settings) :-
    forall(member(Name, [train_pos, train_neg, test_pos, test_neg]), ignore(user:noset(Name))),
    forall(member(Name=Value, Settings), user:set(Name, Value)),
    % Aleph's minacc does nothing while noise is 0. Gleaner lifts noise in that case, so Aleph gets the same.
    (   user:setting(minacc, MinAcc), MinAcc > 0, user:setting(noise, 0), \+ memberchk(noise=_, Settings)
    ->  user:set(noise, 1000000000)
    ;   true
    ).

search_until(Deadline, _, Done) :-
    Done > 0,
    get_time(Now),
    Now >= Deadline,
    !.
search_until(Deadline, Positives, Done) :-
    % Steps of the golden ratio spread any number of seeds evenly over the positives.
    Seed is 1 + floor(Positives * float_fractional_part(Done * 0.6180339887)),
    \+ \+ user:sat(Seed),
    % Each search runs to its end: one that searchtime cuts off reports no nodes, which would wrong Aleph.
    \+ \+ user:reduce,
    Next is Done + 1,
    search_until(Deadline, Positives, Next).

% The sum of the nodes that every reduce has reported.
clauses_constructed(Clauses) :-
    (   user:'$aleph_global'(search_stats, search_stats(Clauses, _))
    ->  true
    ;   Clauses = 0
    ).

timed(Goal, Seconds) :-
    get_time(Start),
    once(Goal),
    get_time(End),
    Seconds is End - Start.

report(Figures) :-
    findall(Text, (member(Name-Value, Figures), format(atom(Text), '"~w": ~w', [Name, Value])), Texts),
    atomic_list_concat(Texts, ', ', Members),
    setup_call_cleanup(open('result.json', write, Out), format(Out, '{~w}~n', [Members]), close(Out)).
