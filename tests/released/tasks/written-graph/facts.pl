:- encoding(utf8).
'lives-in'('Person_0','town/1').
'lives-in'('Person_1','town/0').
'lives-in'('Person_2','town/0').
'lives-in'('Person_3','town/0').
'lives-in'('Person_4','town/1').
'lives-in'('Person_5','town/1').
'lives-in'('Person_6','town/1').
'lives-in'('Person_7','town/1').
'lives-in'('Person_8','town/2').
'lives-in'('Person_9','town/1').
'lives-in'('Person_10','town/2').
'lives-in'('Person_11','town/2').
'lives-in'('Person_12','town/0').
'lives-in'('Person_13','town/2').
'lives-in'('Person_14','town/2').
