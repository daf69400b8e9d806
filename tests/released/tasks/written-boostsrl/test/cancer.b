:- set(i,2).
:- set(clauselength,6).
:- modeh(*,cancer(+person)).
:- modeb(*,friends(+person,-person)).
:- modeb(*,smokes(+person)).
:- modeb(*,born(+person,#year)).
:- [facts].
