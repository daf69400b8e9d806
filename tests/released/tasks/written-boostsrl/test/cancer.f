cancer('Person105').
cancer('Person108').
cancer('Person109').
cancer('Person116').
