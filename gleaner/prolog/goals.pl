/*  The structure of goals: what may head a clause, and which goals a built-in calls. */
:- module(gleaner_goals, [plain_head/1, map_control/3, map_goals/3, control/2, inner_goals/2]).

:- meta_predicate map_control(2, ?, ?), map_goals(2, ?, ?).

plain_head(Head) :- callable(Head), \+ syntax(Head), \+ functor(Head, call, _).

syntax(Term) :- control(Term, _).
syntax(Term) :- memberchk(Term, [_:_, @(_,_), $(_), (_:-_), (:-_), (?-_), (_=>_), ?=>(_,_), (_-->_), [_|_], !]).

%!  control(+Goal, -Goals): Goal is a control construct over Goals.
control((A,B), [A,B]).
control((A;B), [A,B]).
control('|'(A,B), [A,B]).
control((A->B), [A,B]).
control((A*->B), [A,B]).
control(\+ A, [A]).

%!  map_control(:Change, +Body0, -Body): change each goal of a body, and keep its control constructs.
map_control(Change, Body0, Body) :-
    (   nonvar(Body0), control(Body0, Goals0)
    ->  maplist(map_control(Change), Goals0, Goals),
        functor(Body0, Name, _),
        Body =.. [Name|Goals]
    ;   call(Change, Body0, Body)
    ).

%!  inner_goals(+Goal, -Goals): the goals that a built-in or library predicate calls, with their added arguments.
%   A goal that is known only when it runs is a variable.
inner_goals(Goal, Goals) :- control(Goal, Goals), !.
inner_goals(Goal, [Called]) :- Goal =.. [call, Closure|Arguments], !, extended(Closure, Arguments, Called).
inner_goals(Goal, [Called]) :- Goal =.. [>>, Parameters, Body|Arguments], !, lambda(Parameters, Body, Arguments, Called).
inner_goals(Goal, [Called]) :- Goal =.. [/, _, Lambda|Arguments], !, extended(Lambda, Arguments, Called).
inner_goals(Goal, Goals) :-
    predicate_property(task:Goal, meta_predicate(Declaration)), !,
    Goal =.. [_|Arguments], Declaration =.. [_|Kinds],
    foldl(add_called, Kinds, Arguments, Goals, []).
inner_goals(_, []).

add_called(Count, Closure, [Called|Rest], Rest) :- integer(Count), !, length(More, Count), extended(Closure, More, Called).
add_called(^, Goal, [Called|Rest], Rest) :- !, unquantified(Goal, Called).
add_called(//, Body, [Called|Rest], Rest) :- !, grammar_goal(Body, Called).
add_called(_, _, Rest, Rest).

extended(Closure, _, _) :- var(Closure), !.
extended(Module:Closure, Arguments, Module:Goal) :- !, extended(Closure, Arguments, Goal).
extended(Closure, Arguments, Goal) :- callable(Closure), !, Closure =.. Own, append(Own, Arguments, All), Goal =.. All.
extended(NotAGoal, _, NotAGoal).

unquantified(Goal, Goal) :- var(Goal), !.
unquantified(_^Inner, Goal) :- !, unquantified(Inner, Goal).
unquantified(Goal, Goal).

grammar_goal(Body, _) :- var(Body), !.
grammar_goal(Body, Goal) :- catch(dcg_translate_rule((start --> Body), (_ :- Goal)), _, true), !.
grammar_goal(_, _).

% Arguments beyond a lambda's parameters are added to its body.
lambda(Parameters0, Body, Arguments, Called) :-
    (   nonvar(Parameters0), Parameters0 = _/Parameters -> true ; Parameters = Parameters0 ),
    (   is_list(Parameters), same_length(Parameters, Taken), append(Taken, Left, Arguments)
    ->  extended(Body, Left, Called)
    ;   true
    ).

%!  map_goals(:Change, +Body0, -Body): change each goal of a body, and each whole goal that it passes to a built-in.
map_goals(Change, Body0, Body) :- map_control(map_goal(Change), Body0, Body).

map_goal(Change, Goal0, Goal) :-
    (   compound(Goal0), goal_arguments(Goal0, Kinds)
    ->  Goal0 =.. [Name|Arguments0],
        maplist(map_argument(Change), Kinds, Arguments0, Arguments),
        Goal1 =.. [Name|Arguments]
    ;   Goal1 = Goal0
    ),
    call(Change, Goal1, Goal).

map_argument(Change, goal, Goal0, Goal) :- map_goals(Change, Goal0, Goal).
map_argument(_, data, Term, Term).

% They are listed, since asking Prolog would load a library's predicate in the place of one that the task defines later.
goal_arguments(Goal, Kinds) :-
    member(Pattern, [call(goal), not(goal), once(goal), ignore(goal), forall(goal, goal), data^goal, catch(goal, data, goal),
                     findall(data, goal, data), findall(data, goal, data, data), bagof(data, goal, data),
                     setof(data, goal, data), aggregate_all(data, goal, data), aggregate(data, goal, data),
                     limit(data, goal), call_nth(goal, data), distinct(goal), distinct(data, goal)]),
    compound_name_arity(Goal, Name, Arity), compound_name_arity(Pattern, Name, Arity), !,
    Pattern =.. [_|Kinds].
