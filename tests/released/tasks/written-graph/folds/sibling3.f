sibling('Person_9','Person_5').
sibling('Person_6','Person_7').
sibling('Person_4','Person_2').
sibling('Person_0','Person_1').
sibling('Person_5','Person_9').
sibling('Person_1','Person_0').
sibling('Person_7','Person_6').
sibling('Person_2','Person_0').
