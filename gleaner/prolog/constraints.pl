/*  Aleph's ways for a task to reject a clause: prune/1, and rules for `false`, which the reader renames.
    Also its ways to steer the search: cost/3 and refine/2.
*/
:- module(gleaner_constraints, [offer_helpers/1, judge/3, costs/2, refinements/3]).
:- use_module(library(solution_sequences), []).
:- use_module(goals).
:- use_module(limits).
:- use_module(messages).
:- use_module(program).
:- use_module(prover).
:- use_module(wire).

%!  offer_helpers(+Settings): define what Aleph gives such rules, unless the task has its own. Settings are Name-Value.
offer_helpers(Settings) :-
    set_random(seed(0)),
    maplist(own, [prune/1, 'aleph false'/0, 'aleph hypothesis'/2]),
    findall(setting(Name, Value), member(Name-Value, Settings), Facts),
    findall(Clause, helper(Clause), Rules),
    append(Facts, Rules, Clauses),
    exclude(is_defined, Clauses, Missing),
    maplist(add_clause, Missing).

is_defined((Head :- _)) :- !, is_defined(Head).
is_defined(Head) :- functor(Head, Name, Arity), current_predicate(task:Name/Arity).

% The clause that is being judged. Its label, which holds its counts, is left unbound.
helper((hypothesis(Head, Body, _) :- 'aleph hypothesis'(Head, Body))).
helper((aleph_setting(Name, Value) :- setting(Name, Value))).
% Clauses and lists. These call our own copies, since the task may define a name in another way.
helper(('aleph goals'(Goal, [Goal|Rest], Rest) :- var(Goal), !)).
helper(('aleph goals'(true, Rest, Rest) :- !)).
helper(('aleph goals'((A :- B), List, Rest) :- !, 'aleph goals'((A, B), List, Rest))).
helper(('aleph goals'((A, B), List, Rest) :- !, 'aleph goals'(A, List, Middle), 'aleph goals'(B, Middle, Rest))).
helper('aleph goals'(Goal, [Goal|Rest], Rest)).
helper('aleph select'(Element, [Element|Rest], Rest)).
helper(('aleph select'(Element, [Other|List], [Other|Rest]) :- 'aleph select'(Element, List, Rest))).
helper((goals_to_list(Goals, List) :- 'aleph goals'(Goals, Found, []), List = Found)).
helper((clause_to_list(Clause, List) :- 'aleph goals'(Clause, Found, []), List = Found)).
helper((list_to_goals([First|Rest], Goals) :- Rest == [] -> Goals = First ; list_to_goals(Rest, More), Goals = (First, More))).
helper((list_to_clause([Head|Rest], (Head :- Body)) :- Rest == [] -> Body = true ; list_to_goals(Rest, Body))).
helper((nlits(Clause, Count) :- 'aleph goals'(Clause, List, []), aggregate_all(count, 'aleph select'(_, List, _), Count))).
helper((in(Clause, Literal) :- 'aleph goals'(Clause, List, []), 'aleph select'(Literal, List, _))).
helper((in(Goals, Literal, Others) :-
            'aleph goals'(Goals, List, []), 'aleph select'(Literal, List, Rest),
            (Rest == [] -> Others = true ; list_to_goals(Rest, Others)))).
helper((aleph_member(Element, List) :- 'aleph select'(Element, List, _))).
helper((aleph_member1(Element, List) :- 'aleph select'(Element, List, _), !)).
helper((aleph_member2(Element, List) :- 'aleph select'(Found, List, _), Found == Element, !)).
helper((aleph_delete(Element, List, Rest) :- 'aleph select'(Element, List, Rest))).
helper((aleph_delete1(Element, List, Rest) :- 'aleph select'(Element, List, Rest), !)).
helper((aleph_append(Back, Front, Whole) :- append(Front, Back, Whole))).  % Aleph's order
helper((aleph_random(Number) :- Number is random_float)).
helper((aleph_reverse(List, Reversed) :- reverse(List, Reversed))).
helper((aleph_subset1(Some, All) :- forall('aleph select'(Element, Some, _), 'aleph select'(Element, All, _)))).
helper((aleph_subsumes(Some, All) :- \+ \+ (numbervars(Some, 0, _), numbervars(All, 0, _), aleph_subset1(Some, All)))).

%!  judge(+Which, +Clause, +Inferences): reply `rejected` if `any` constraint holds of the clause, or `prune` does.
judge(Which, (Head :- Body), Inferences) :-
    retractall(task:'aleph hypothesis'(_, _)),
    assertz(task:'aleph hypothesis'(Head, Body)),
    as_aleph_writes((Head :- Body), Clause),
    constraints(Which, Clause, Goal),
    constraints(Which, _, Pattern),
    guarded(Pattern, ( prove(Goal, Pattern, Inferences) -> record([rejected]) ; true )).

as_aleph_writes((Head :- Body), Clause) :- (   Body == true -> Clause = Head ; Clause = (Head :- Body) ).

%!  guarded(+Pattern, +Action): run an action that calls instances of Pattern, unless that is unsafe.
guarded(Pattern, Action) :-
    (   unsafe(Pattern, Why)
    ->  record([unsafe, Why])
    ;   catch(Action, Error, ( error_text(Error, Why), record([trouble, 0, Why]) ))
    ).

constraints(prune, Clause, prune(Clause)).
constraints(any, Clause, (prune(Clause) ; 'aleph false')).

%!  costs(+Clauses, +Inferences): a row with the cost of each Clause-Label. It is infinite where cost/3 fails.
costs(Clauses, Inferences) :-
    guarded(cost(_, _, _), ( record([answers]), forall(member(Clause-Label, Clauses), cost(Clause, Label, Inferences)) )).

cost(Written, Label, Inferences) :-
    show_progress,
    as_aleph_writes(Written, Clause),
    (   prove(cost(Clause, Label, Cost), cost(_, _, _), Inferences) -> Value is Cost ; Value = inf ),
    (   Value =:= inf -> row([inf]) ; Value =:= -inf -> row([-inf]) ; Float is float(Value), row([Float]) ).

%!  refinements(+Parent, +Most, +Inferences): the first clauses that refine/2 makes of a clause, or of `start`.
refinements(Parent, Most, Inferences) :-
    (   Parent == start -> Goal = (refine(false, Child) ; refine(aleph_false, Child))
    ;   as_aleph_writes(Parent, Clause), Goal = refine(Clause, Child)
    ),
    guarded(refine(_, _), ( prove(system:findall(Child, solution_sequences:limit(Most, task:Goal), Children), refine(_, _), Inferences),
                            forall(member(Found, Children), refinement(Found)) )).

refinement(Clause) :-
    (   nonvar(Clause), Clause = (Head :- Body) -> true ; Head = Clause, Body = true ),
    (   acyclic_term(Clause), callable(Head), plain_head(Head)
    ->  clause_tree(Head, Body, Tree), record([clause|Tree])
    ;   refuse('refine/2 gave something that is not a clause', [])
    ).
