/*  Runs a task's own code while it is being read: its directives, and its term_expansion and goal_expansion rules. */
:- module(gleaner_directives, [run/2, outcome/3, is_expansion/1, has_expansions/0, note_expansions/0, expanded/3,
                               expanded_body/3]).
:- use_module(goals).
:- use_module(messages).
:- use_module(notes).
:- use_module(program).
:- use_module(sandbox).

:- dynamic has_expansions/0.

% A directive may build a whole background, so it gets far more inferences than one call of a rule.
directive_inferences(500 000 000).

run(Goal, Where) :-
    outcome(Goal, Where, Outcome),
    (   Outcome = unsafe(Why) -> format(string(Text), '~w, which needs --trust', [Why]), skipped(Goal, Where, Text)
    ;   Outcome = raised(Why) -> skipped(Goal, Where, Why)
    ;   Outcome == false -> skipped(Goal, Where, "it fails")
    ;   true
    ),
    note_expansions.

%!  outcome(+Goal, +Where, -Outcome): run a goal, which gives true, false, raised(Why) or unsafe(Why).
outcome(Goal, _, raised("it would end the run")) :- callable(Goal), functor(Goal, halt, _), !.
outcome(Goal, _, unsafe(Why)) :- inspect(Goal, _, [Finding|_]), !, objection(Finding, Why).
outcome(Goal, File:Line, Outcome) :-
    tell_python([running, File, Line]), flush_output(replies),
    directive_inferences(Inferences),
    (   catch(call_with_inference_limit(task:Goal, Inferences, Result), Error, true)
    ->  (   nonvar(Error) -> error_text(Error, Why), Outcome = raised(Why)
        ;   Result == inference_limit_exceeded -> Outcome = raised("it does not end")
        ;   Outcome = true
        )
    ;   Outcome = false
    ).

is_expansion(Head) :- memberchk(Head, [term_expansion(_,_), term_expansion(_,_,_,_), goal_expansion(_,_), goal_expansion(_,_,_,_)]).

%!  note_expansions: the database may have got such a rule.
note_expansions :-
    (   \+ has_expansions, member(Name, [term_expansion, goal_expansion]), member(Arity, [2, 4]),
        functor(Head, Name, Arity), is_own(Head)
    ->  assertz(has_expansions)
    ;   true
    ).

%!  expanded(+Term, +Where, -Terms): what the task's term_expansion makes of a term.
expanded(Term, Where, Terms) :-
    (   nonvar(Term), expansion(term_expansion, Term, Where, Result) -> true ; Result = Term ),
    (   is_list(Result) -> Terms = Result ; Terms = [Result] ).

%!  expanded_body(+Where, +Body0, -Body): what the task's goal_expansion makes of a body.
expanded_body(Where, Body0, Body) :- map_goals(expanded_goal(Where, []), Body0, Body).

expanded_goal(Where, Earlier, Goal0, Goal) :-
    (   callable(Goal0), \+ (member(Other, Earlier), Other =@= Goal0),  % as in SWI-Prolog, which ends a loop so
        expansion(goal_expansion, Goal0, Where, Goal1)
    ->  map_goals(expanded_goal(Where, [Goal0|Earlier]), Goal1, Goal)
    ;   Goal = Goal0
    ).

expansion(Name, Term, File:Line, Result) :-
    (   Hook =.. [Name, Term, _, Result, _] ; Hook =.. [Name, Term, Result] ),
    is_own(Hook), \+ \+ clause(task:Hook, _),
    outcome(Hook, File:Line, Outcome),
    (   Outcome = unsafe(Why)
    ->  refuse('~w:~d: the ~w of this term is unsafe: ~w. If the task is your own, pass --trust.', [File, Line, Name, Why])
    ;   Outcome = raised(Why)
    ->  refuse('~w:~d: the ~w of this term went wrong: ~w.', [File, Line, Name, Why])
    ;   Outcome == true
    ), !.
