%!  score(+Example, -Score): the score that `gleaner predict` gives the example.
score(Example, Score) :-
    last_clause(Last),
    findall(Number-true, ( between(0, Last, Number), matches(Number, Example) ), Pairs),
    list_to_assoc(Pairs, Matched),
    scorer(Scorer),
    value(Scorer, Example-Matched, Score).

probability(Example, Probability) :- score(Example, Score), calibration(Line), calibrated(Line, Score, Probability).

% A calibration is a line through some points, and is flat beyond its ends.
calibrated([at(X, Y)|Points], Score, Probability) :-
    (   ( Score =< X ; Points == [] ) -> Probability = Y
    ;   Points = [at(X1, Y1)|_], Score < X1 -> Probability is (Y1 - Y) / (X1 - X) * (Score - X) + Y
    ;   calibrated(Points, Score, Probability)
    ).

% A predicate that the background lacks fails, as it does in Gleaner.
matches(Number, Example) :-
    catch(once(holds(Number, Example)), error(existence_error(procedure, Missing), _),
          ( print_message(warning, format('~q has no facts or rules, and fails', [Missing])),
            dynamic(user:Missing),
            matches(Number, Example) )).

% A Case is a pair Example-Matched, where the keys of Matched are the numbers of the clauses that match.
matched(_-Matched, Number) :- get_assoc(Number, Matched, _).
matched_pair(Case, Number-_) :- matched(Case, Number).

% value(+Scorer, +Case, -Score) has a rule for each kind of scorer.
% The precision of the best vote that is won, times a power of the mean share of a theory's clauses that match.
value(voting(Power, Floor, Theories), Case, Score) :-
    length(Theories, Size),
    foldl(vote(Case, Size), Theories, 0.0-0.0, Best-Agreement),
    (   Power =:= 0 -> Score = Best ; Score is max(Best, Floor) * min(Agreement, 1.0) ** Power ).
% The number of theories in which a clause matches.
value(theories(Theories), Case, Score) :-
    aggregate_all(count, ( member(Clauses, Theories), once(( member(Number, Clauses), matched(Case, Number) )) ), Count),
    Score is float(Count).
% The sum, the greatest or the mean of the weights of the clauses that match.
value(weighted(How, Pairs), Case, Score) :-
    include(matched_pair(Case), Pairs, Found),
    pairs_values(Found, Weights),
    combined(How, Weights, Score).
% The mean of several scorers, which may be trees.
value(average(Scorers), Case, Score) :-
    maplist(value_for(Case), Scorers, Scores),
    combined(mean, Scores, Score).
% A decision tree.
value(if(Number, Yes, No), Case, Score) :-
    (   matched(Case, Number) -> value(Yes, Case, Score) ; value(No, Case, Score) ).
value(leaf(Score), _, Score).
% Each class's probability against the rest, scaled so that they add up to 1.
value(classes(LeastLogOdds, Classes), Case, Pairs) :-
    findall(Name-Own, ( member(class(Name, Scorer), Classes), value(Scorer, Case, LogOdds),
                        Own is 1 / (1 + exp(-max(LogOdds, LeastLogOdds))) ), Unscaled),
    pairs_values(Unscaled, Owns), sum_list(Owns, Total),
    findall(Name-Probability, ( member(Name-Own, Unscaled), Probability is Own / Total ), Scaled),
    sort(2, @>=, Scaled, Pairs).

value_for(Case, Scorer, Score) :- value(Scorer, Case, Score).

vote(Case, Size, theory(Clauses, Votes), Best0-Agreement0, Best-Agreement) :-
    include(matched(Case), Clauses, Found),
    length(Found, Count), length(Clauses, All),
    findall(Precision, ( member(Least-Precision, Votes), Count >= Least ), Won),
    max_list([Best0|Won], Best),
    Agreement is Agreement0 + float(Count) / (All * Size).

combined(sum, Values, Score) :- sum_list(Values, Sum), rounded(Sum, Score).
combined(max, Values, Score) :- max_list([0.0|Values], Most), rounded(Most, Score).
combined(mean, Values, Score) :- sum_list(Values, Sum), length(Values, Count), rounded(Sum / max(Count, 1), Score).

% Rounds to twelve decimals, with halves going to the even neighbour, as Gleaner does.
rounded(Value, Rounded) :-
    Scaled is Value * 1.0e12,
    (   abs(round(Scaled) - Scaled) =:= 0.5 -> Whole is 2 * round(Scaled / 2) ; Whole is round(Scaled) ),
    Rounded is Whole / 1.0e12.
