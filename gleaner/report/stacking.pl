% Give each outside system's outputs as facts, with `none` for no document and -1 for no offset. Without one it is silent.
%     outside_score(System, Example, Score, Document, Start, End).
:- multifile(user:outside_score/6).
:- dynamic([user:outside_score/6, evidence/3]).

% The sum of what each system says, and of the weights of the properties that hold.
value(stack(Bases, Names, Says, Constant, Properties), Case, Score) :-
    maplist(base_answer(Case), Bases, Answers),
    findall(Opinion, ( select(Own, Answers, Others), base_opinion(Own, Others, Opinion) ), Ours),
    maplist(outside_answer(Case), Names, Outputs),
    findall(Opinion, ( select(Own, Outputs, Others), outside_opinion(Own, Others, Opinion) ), Theirs),
    append(Ours, Theirs, Opinions),
    value(Properties, Case, Prior),
    Start is Constant + Prior,
    foldl(add_say(Case), Says, Opinions, Start, Total),
    rounded(Total, Score).

add_say(Case, say(Line, Silent, Weight, ForOverlap, ForShare, ByProperty), opinion(Score, Overlap, Share), Sum0, Sum) :-
    (   Score == silent -> LogOdds = Silent ; calibrated(Line, Score, P), LogOdds is log(P / (1 - P)) ),
    value(ByProperty, Case, More),
    Sum is Sum0 + ((Weight + More) * LogOdds + ForOverlap * Overlap + ForShare * Share).

% A base's evidence is the literals in the first proof of its first witness that matches.
base_answer(Case, base(Scorer, From, Witnesses), Score-Evidence) :-
    value(Scorer, Case, Score),
    Case = Example-_,
    (   Score >= From - abs(From) * 1.0e-14, member(Number, Witnesses), matched(Case, Number),
        evidence(Number, Example, Literals)
    ->  sort(Literals, Evidence)
    ;   Evidence = none
    ).

base_opinion(Score-Own, Others, opinion(Score, Overlap, 0)) :-
    findall(Jaccard, ( Own \== none, member(_-Theirs, Others), Theirs \== none, jaccard(Own, Theirs, Jaccard) ), All),
    sum_list(All, Sum), length(All, Count),
    Overlap is Sum / max(Count, 1).

jaccard(One, Other, Jaccard) :-
    intersection(One, Other, Both), union(One, Other, Either),
    length(Both, Shared), length(Either, All),
    Jaccard is float(Shared) / max(All, 1).

outside_answer(Example-_, Name, Output) :-
    findall(output(Score, Document, Start, End), user:outside_score(Name, Example, Score, Document, Start, End), Found),
    (   sort(1, @>=, Found, [Best|_]) -> Output = Best ; Output = output(silent, none, -1, -1) ).

outside_opinion(Own, Others, opinion(Score, Overlap, Share)) :-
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
