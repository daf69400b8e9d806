/*  Conditional compilation: `:- if`, `:- elif`, `:- else` and `:- endif`. */
:- module(gleaner_conditionals, [is_conditional/1, conditional/3]).
:- use_module(directives).
:- use_module(messages).
:- use_module(notes).

:- dynamic open_if/1.

is_conditional(Directive) :- nonvar(Directive), memberchk(Directive, [if(_), elif(_), else, endif]).

%!  conditional(+Directive, +Where, +Stream): read on to the next term that counts.
conditional(if(Condition), Where, In) :- !, choose_branch(if(Condition), Where, In).
conditional(Directive, File:Line, In) :-
    (   retract(open_if(In)) -> true ; refuse('~w:~d: this ~w has no :- if above it.', [File, Line, Directive]) ),
    skip_branches(Directive, File:Line, In).

%!  choose_branch(+Directive, +Where, +Stream): read on from the first branch of an :- if whose condition holds.
choose_branch(endif, _, _) :- !.
choose_branch(Directive, Where, In) :-
    (   (Directive == else ; arg(1, Directive, Condition), holds(Condition, Where))
    ->  assertz(open_if(In))
    ;   end_of_branch(Where, In, Next), choose_branch(Next, Where, In)
    ).

% As in SWI-Prolog, a condition that raises is false. One that may not run has no value that we could take.
holds(Condition, File:Line) :-
    outcome(Condition, File:Line, Outcome),
    (   Outcome = unsafe(Why)
    ->  refuse('~w:~d: this condition is unsafe: ~w. If the task is your own, pass --trust.', [File, Line, Why])
    ;   Outcome = raised(Why)
    ->  skipped(if(Condition), File:Line, Why), fail
    ;   Outcome == true
    ).

skip_branches(endif, _, _) :- !.
skip_branches(_, Where, In) :- end_of_branch(Where, In, Next), skip_branches(Next, Where, In).

% A branch for another Prolog may have syntax that this one cannot read.
end_of_branch(File:Line, In, Next) :-
    repeat,
    read_term(In, Term, [module(task), syntax_errors(quiet), quasi_quotations(_)]),
    (   Term == end_of_file -> refuse('~w:~d: this conditional has no :- endif. Add one.', [File, Line])
    ;   subsumes_term((:- if(_)), Term) -> skip_branches(else, File:Line, In), fail
    ;   member(Next, [elif(_), else, endif]), subsumes_term((:- Next), Term) -> Term = (:- Next), !
    ).
