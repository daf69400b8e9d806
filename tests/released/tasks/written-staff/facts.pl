:- encoding(utf8).
craft(1,glass).
craft(2,wood).
craft(3,wood).
craft(4,wood).
craft(5,wood).
craft(6,wood).
craft(7,glass).
craft(8,wood).
craft(9,glass).
craft(10,glass).
craft(11,glass).
craft(12,wood).
years(1,9).
years(2,8).
years(3,8).
years(4,12).
years(5,2).
years(6,7).
years(7,6).
years(8,3).
years(9,9).
years(10,1).
years(11,4).
years(12,12).
shift(1,night).
shift(2,day).
shift(3,night).
shift(4,day).
shift(5,night).
shift(6,night).
shift(7,day).
shift(8,night).
shift(9,night).
shift(10,night).
shift(11,day).
shift(12,night).
works_on(1,'Project 1').
works_on(2,'Project 2').
works_on(3,'Project 0').
works_on(4,'Project 1').
works_on(5,'Project 2').
works_on(6,'Project 0').
works_on(7,'Project 1').
works_on(8,'Project 2').
works_on(9,'Project 0').
works_on(10,'Project 1').
works_on(11,'Project 2').
works_on(12,'Project 0').
