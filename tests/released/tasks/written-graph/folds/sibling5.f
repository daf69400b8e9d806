sibling('Person_6','Person_5').
sibling('Person_5','Person_7').
sibling('Person_1','Person_4').
sibling('Person_5','Person_6').
sibling('Person_9','Person_8').
sibling('Person_4','Person_1').
sibling('Person_7','Person_5').
sibling('Person_14','Person_13').
