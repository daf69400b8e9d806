:- modeh(1,likes(+person,#taste)).
:- modeb(*,ordered(+person,dish(#food,-size))).
:- modeb(1,big(+size)).
:- modeb(1,motto(+person,#text)).
:- modeb(1,balance(+person,#number)).
big(S) :- S >= 2.5.
ordered(p0,dish(cake,1)).
ordered(p1,dish(olives,1)).
ordered(p2,dish([rice,beans],1)).
ordered(p3,dish(cake,2.5)).
ordered(p4,dish(olives,2.5)).
ordered(p5,dish([rice,beans],2.5)).
ordered(p6,dish(cake,3)).
ordered(p7,dish(olives,3)).
ordered(p8,dish([rice,beans],3)).
ordered(p9,dish(cake,1)).
ordered(p10,dish(olives,1)).
ordered(p11,dish([rice,beans],1)).
ordered(p12,dish(cake,2.5)).
ordered(p13,dish(olives,2.5)).
ordered(p14,dish([rice,beans],2.5)).
ordered(p15,dish(cake,3)).
ordered(p16,dish(olives,3)).
ordered(p17,dish([rice,beans],3)).
motto(p0,"carpe diem").
motto(p1,'it\'s fine').
motto(p2,"carpe diem").
motto(p3,'it\'s fine').
motto(p4,"carpe diem").
motto(p5,'it\'s fine').
motto(p6,"carpe diem").
motto(p7,'it\'s fine').
motto(p8,"carpe diem").
motto(p9,'it\'s fine').
motto(p10,"carpe diem").
motto(p11,'it\'s fine').
motto(p12,"carpe diem").
motto(p13,'it\'s fine').
motto(p14,"carpe diem").
motto(p15,'it\'s fine').
motto(p16,"carpe diem").
motto(p17,'it\'s fine').
balance(p0,-1).
balance(p1,-0.5).
balance(p2,2).
balance(p3,-1).
balance(p4,-0.5).
balance(p5,-1).
balance(p6,-0.5).
balance(p7,2).
balance(p8,-1).
balance(p9,-0.5).
balance(p10,-1).
balance(p11,-0.5).
balance(p12,2).
balance(p13,-1).
balance(p14,-0.5).
balance(p15,-1).
balance(p16,-0.5).
balance(p17,2).
