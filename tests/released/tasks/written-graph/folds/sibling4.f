sibling('Person_13','Person_10').
sibling('Person_9','Person_7').
sibling('Person_7','Person_8').
sibling('Person_7','Person_9').
sibling('Person_1','Person_3').
sibling('Person_3','Person_1').
sibling('Person_8','Person_6').
sibling('Person_10','Person_13').
