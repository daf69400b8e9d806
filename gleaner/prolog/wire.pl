/*  Replies to Python. A record is the character 1, tab-separated fields, a newline, and any lines of
    tab-separated terms. Terms are quoted, so they hold no control characters.
*/
:- module(gleaner_wire, [record/1, row/1, term_text/2, mode_tree/2, clause_tree/3]).

record(Fields) :-
    atomic_list_concat(Fields, '\t', Line),
    format(replies, '\1\~w~n', [Line]).

%!  row(+Terms): one line of terms. The first clauses are the bulk of any large task.
row([A,B]) :- atomic(A), atomic(B), !, format(replies, '~q\t~q~n', [A,B]).
row([A,B,C]) :- atomic(A), atomic(B), atomic(C), !, format(replies, '~q\t~q\t~q~n', [A,B,C]).
row([Term|Terms]) :-
    cell(replies, Term),
    (   Terms == [] -> nl(replies) ; put_char(replies, '\t'), row(Terms) ).

% One text per term, which any SWI-Prolog reads back as an argument without the task's operators.
cell(Out, Term) :- atomic(Term), !, writeq(Out, Term).
cell(Out, Term) :- write_term(Out, Term, [quoted(true), priority(999), module(system), numbervars(false)]).

term_text(Term, Text) :- with_output_to(string(Text), cell(current_output, Term)).

%!  mode_tree(+Mode, -Fields): a mode in prefix order, taken apart down to its +, - and # places.
mode_tree(Mode, Fields) :-
    term_variables(Mode, Variables),
    phrase(goal(Mode, mode-Variables), Fields).

%!  clause_tree(+Head, +Body, -Fields): the head and each literal in prefix order. Ground arguments stay whole.
clause_tree(Head, Body, Fields) :-
    term_variables(Head-Body, Variables),
    phrase((goal(Head, clause-Variables), literals(Body, clause-Variables)), Fields).

literals(Body, _) --> { Body == true }, !.
literals(Body, Scope) --> { nonvar(Body), Body = (A,B) }, !, literals(A, Scope), literals(B, Scope).
literals(Goal, Scope) --> goal(Goal, Scope).

goal(Goal, Scope) --> { var(Goal) }, !, goal(call(Goal), Scope).
goal((A,B), Scope) --> !, ["c2 ','"], goal(A, Scope), goal(B, Scope).
goal(\+ A, Scope) --> !, ["c1 \\+"], goal(A, Scope).
goal(Goal, Scope) -->
    { Goal =.. [Name|Args], length(Args, Arity), format(string(Field), 'c~d ~q', [Arity, Name]) },
    [Field], arguments(Args, Scope).

arguments([], _) --> [].
arguments([Arg|Args], Scope) --> argument(Arg, Scope), arguments(Args, Scope).

argument(Arg, _-Variables) -->
    { var(Arg) }, !,
    { nth0(Number, Variables, Variable), Variable == Arg, !, string_concat("v", Number, Field) }, [Field].
argument(Arg, Kind-_) -->
    { ground(Arg), \+ (Kind == mode, holds_place(Arg)) }, !,
    { term_text(Arg, Text), string_concat("g", Text, Field) }, [Field].
argument(Arg, Scope) --> goal(Arg, Scope).

holds_place(Term) :- sub_term(Place, Term), compound(Place), Place =.. [Role, _], memberchk(Role, [+, -, #]), !.
