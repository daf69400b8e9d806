% daughter(A,B): A is a daughter of B.

:- modeh(1,daughter(+person,+person)).
:- modeb(1,female(+person)).
:- modeb(1,male(+person)).
:- modeb(1,mother(+person,+person)).
:- modeb(1,father(+person,+person)).

:- determination(daughter/2,female/1).
:- determination(daughter/2,male/1).
:- determination(daughter/2,mother/2).
:- determination(daughter/2,father/2).

mother(ann,mary).
mother(ann,tom).
father(tom,eve).
father(tom,ian).

female(ann).
female(mary).
female(eve).
male(tom).
male(ian).
