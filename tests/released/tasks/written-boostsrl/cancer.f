cancer('Person4').
cancer('Person7').
cancer('Person11').
cancer('Person13').
cancer('Person16').
cancer('Person22').
cancer('Person26').
cancer('Person34').
