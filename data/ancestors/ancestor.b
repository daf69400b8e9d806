% Five generations of a made-up family. The target has a modeb, so its clauses may be recursive.
:- modeh(*,ancestor(+person,+person)).
:- modeb(*,ancestor(+person,+person)).
:- modeb(*,mother(+person,-person)).
:- modeb(*,father(+person,-person)).

mother(ada,bea).   father(abe,bea).
mother(ada,ben).   father(abe,ben).
mother(bea,cai).   father(bob,cai).
mother(bia,cleo).  father(ben,cleo).
mother(cora,dan).  father(cai,dan).
mother(cleo,dora). father(cyd,dora).
mother(dee,eli).   father(dan,eli).
mother(dora,eva).  father(dev,eva).
