/*  Aleph's ways for a task to reject a clause: prune/1, and rules for `false`, which the reader renames. */
:- module(gleaner_constraints, [offer_helpers/1, judge/3]).
:- use_module(messages).
:- use_module(program).
:- use_module(prover).
:- use_module(wire).

%!  offer_helpers(+Settings): define what Aleph gives such rules, unless the task has its own. Settings are Name-Value.
offer_helpers(Settings) :-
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
helper((aleph_reverse(List, Reversed) :- reverse(List, Reversed))).
helper((aleph_subset1(Some, All) :- forall('aleph select'(Element, Some, _), 'aleph select'(Element, All, _)))).
helper((aleph_subsumes(Some, All) :- \+ \+ (numbervars(Some, 0, _), numbervars(All, 0, _), aleph_subset1(Some, All)))).

%!  judge(+Which, +Clause, +Inferences): reply `rejected` if `any` constraint holds of the clause, or `prune` does.
judge(Which, (Head :- Body), Inferences) :-
    retractall(task:'aleph hypothesis'(_, _)),
    assertz(task:'aleph hypothesis'(Head, Body)),
    (   Body == true -> Clause = Head ; Clause = (Head :- Body) ),
    constraints(Which, Clause, Goal),
    constraints(Which, _, Pattern),
    (   unsafe(Pattern, Why)
    ->  record([unsafe, Why])
    ;   catch(( prove(Goal, Pattern, Inferences) -> record([rejected]) ; true ), Error,
              ( error_text(Error, Why), record([trouble, 0, Why]) ))
    ).

constraints(prune, Clause, prune(Clause)).
constraints(any, Clause, (prune(Clause) ; 'aleph false')).
