enable_recursion.
max_vars(4).

head_pred(ascending,1).
body_pred(first,2).
body_pred(rest,2).
body_pred(empty,1).
body_pred(below,2).
body_pred(even,1).

type(ascending,(list,)).
type(first,(list,number)).
type(rest,(list,list)).
type(empty,(list,)).
type(below,(number,number)).
type(even,(number,)).

direction(ascending,(in,)).
direction(first,(in,out)).
direction(rest,(in,out)).
direction(empty,(in,)).
direction(below,(in,in)).
direction(even,(in,)).
