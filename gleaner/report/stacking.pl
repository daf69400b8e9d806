% Give each outside system's outputs as facts, with `none` for no document and -1 for no offset. Without one it is silent.
%     outside_score(System, Example, Score, Document, Start, End).
:- multifile(user:outside_score/6).
:- dynamic([user:outside_score/6, evidence/3]).

% A constant, the weights of the properties that hold, and a term for each system: the bases, and then the others.
value(stack(Bases, Names, Systems, Constant, Properties), Case, Score) :-
    maplist(base_answer(Case), Bases, Answers),
    findall(Features, ( select(Own, Answers, Others), base_features(Own, Others, Features) ), OfBases),
    maplist(outside_answer(Case), Names, Outputs),
    findall(Features, ( select(Own, Outputs, Others), outside_features(Own, Others, Features) ), OfOutside),
    append(OfBases, OfOutside, AllFeatures),
    value(Properties, Case, Prior),
    Start is Constant + Prior,
    foldl(add_system(Case), Systems, AllFeatures, Start, Total),
    rounded(Total, Score).

add_system(Case, System, features(Score, Overlap, Share), Sum0, Sum) :-
    System = system(Calibration, SilentLogOdds, Weight, OverlapWeight, ShareWeight, ByProperty),
    (   Score == silent
    ->  LogOdds = SilentLogOdds
    ;   calibrated(Calibration, Score, Probability),
        LogOdds is log(Probability / (1 - Probability))
    ),
    value(ByProperty, Case, ExtraWeight),
    Sum is Sum0 + ((Weight + ExtraWeight) * LogOdds + OverlapWeight * Overlap + ShareWeight * Share).

% A base's evidence is the literals in the first proof of its first witness that matches.
base_answer(Case, base(Scorer, From, Witnesses), Score-Evidence) :-
    value(Scorer, Case, Score),
    Case = Example-_,
    (   Score >= From - abs(From) * 1.0e-14, member(Number, Witnesses), matched(Case, Number),
        evidence(Number, Example, Literals)
    ->  sort(Literals, Evidence)
    ;   Evidence = none
    ).

% The overlap is the mean Jaccard index of a base's evidence with that of each other base that has any.
base_features(Score-Own, Others, features(Score, Overlap, 0)) :-
    findall(Jaccard, ( Own \== none, member(_-Theirs, Others), Theirs \== none, jaccard(Own, Theirs, Jaccard) ), All),
    sum_list(All, Sum), length(All, Count),
    Overlap is Sum / max(Count, 1).

jaccard(One, Other, Jaccard) :-
    intersection(One, Other, Both), union(One, Other, Either),
    length(Both, Shared), length(Either, All),
    Jaccard is float(Shared) / max(All, 1).

% Of a system's outputs for an example, the one with the highest score counts.
outside_answer(Example-_, Name, Output) :-
    findall(output(Score, Document, Start, End), user:outside_score(Name, Example, Score, Document, Start, End), Found),
    (   sort(1, @>=, Found, [Best|_]) -> Output = Best ; Output = output(silent, none, -1, -1) ).

% The share of the answering systems that cite the same document, and the mean overlap of their spans with this one.
outside_features(Own, Others, features(Score, Overlap, Share)) :-
    Own = output(Score, Document, Start, End),
    aggregate_all(count, ( member(output(Any, _, _, _), [Own|Others]), Any \== silent ), Answering),
    aggregate_all(count, ( Document \== none, member(output(_, Document, _, _), [Own|Others]) ), Citing),
    aggregate_all(sum(Jaccard),
                  ( member(output(_, Document, From, To), Others),
                    Common is max(min(End, To) - max(Start, From), 0),
                    Jaccard is float(Common) / max(End - Start + To - From - Common, 1) ),
                  Sum),
    Share is float(Citing) / max(Answering, 1),
    Overlap is Sum / max(Answering - 1, 1).
