:- use_module(gleaner(numeric)).
:- set(clauselength,5).
:- modeh(1,mentors(+person,+person)).
:- modeb(*,joined(+person,-club)).
:- modeb(1,speaks(+person,#language)).
:- modeb(1,age(+person,-years)).
:- modeb(1,gteq(+years,#years)).
:- modeb(1,older(+person,+person)).
:- modeb(1,large(+club)).
older(A,B) :- age(A,X), age(B,Y), X > Y.
joined(p0,c3).
joined(p0,c0).
joined(p1,c4).
joined(p1,c3).
joined(p2,c2).
joined(p2,c3).
joined(p3,c4).
joined(p3,c1).
joined(p4,c2).
joined(p5,c0).
joined(p6,c4).
joined(p6,c5).
joined(p7,c2).
joined(p8,c5).
joined(p9,c5).
joined(p10,c3).
joined(p10,c4).
joined(p11,c2).
joined(p12,c2).
joined(p12,c4).
joined(p13,c4).
joined(p14,c3).
joined(p14,c4).
joined(p15,c0).
joined(p15,c4).
joined(p16,c0).
joined(p17,c5).
joined(p17,c0).
joined(p18,c2).
joined(p18,c1).
joined(p19,c5).
joined(p19,c0).
joined(p20,c4).
joined(p21,c1).
joined(p22,c4).
joined(p23,c0).
joined(p23,c5).
joined(p24,c4).
joined(p24,c3).
joined(p25,c2).
joined(p26,c5).
joined(p26,c0).
joined(p27,c4).
joined(p27,c1).
joined(p28,c3).
joined(p28,c0).
joined(p29,c2).
joined(p29,c4).
age(p0,33).
age(p1,36).
age(p2,29).
age(p3,30).
age(p4,70).
age(p5,29).
age(p6,20).
age(p7,57).
age(p8,60).
age(p9,34).
age(p10,48).
age(p11,22).
age(p12,23).
age(p13,61).
age(p14,66).
age(p15,26).
age(p16,27).
age(p17,20).
age(p18,23).
age(p19,62).
age(p20,52).
age(p21,61).
age(p22,43).
age(p23,63).
age(p24,51).
age(p25,35).
age(p26,51).
age(p27,69).
age(p28,33).
age(p29,31).
speaks(p0,'français').
speaks(p1,'français').
speaks(p2,'Old Norse').
speaks(p3,'français').
speaks(p4,'Old Norse').
speaks(p5,'Old Norse').
speaks(p6,'Old Norse').
speaks(p7,'français').
speaks(p8,'français').
speaks(p9,'français').
speaks(p10,'Old Norse').
speaks(p11,english).
speaks(p12,'Old Norse').
speaks(p13,'français').
speaks(p14,english).
speaks(p15,'Old Norse').
speaks(p16,'français').
speaks(p17,'français').
speaks(p18,'Old Norse').
speaks(p19,english).
speaks(p20,english).
speaks(p21,english).
speaks(p22,'français').
speaks(p23,'Old Norse').
speaks(p24,english).
speaks(p25,'français').
speaks(p26,english).
speaks(p27,'Old Norse').
speaks(p28,english).
speaks(p29,'Old Norse').
large(c0).
large(c3).
