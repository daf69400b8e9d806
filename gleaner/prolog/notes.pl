/*  What the reader tells Python besides clauses: warnings, and Aleph's modes, settings and sections. */
:- module(gleaner_notes, [
    tell_python/1, end_block/0, warn/3, skipped/3, bias/2, section/1, enter_section/1, leave_section/0
]).
:- use_module(messages).
:- use_module(wire).

:- dynamic section/1.

%!  tell_python(+Fields): a record, which also ends any block of facts.
tell_python(Fields) :- end_block, record(Fields).

end_block :- nb_setval(gleaner_block, none).

warn(File:Line, Format, Args) :-
    format(string(Text), Format, Args),
    tell_python([warning, File, Line, Text]).

skipped(Goal, Where, Why) :-
    \+ \+ ( numbervars(Goal, 0, _),
            warn(Where, 'the directive ~W is skipped: ~w.', [Goal, [quoted(true), numbervars(true), max_depth(6)], Why])
          ).

%!  enter_section(+Directive): it begins or ends the examples in a file that holds a whole task.
enter_section(Goal) :-
    memberchk(Goal-Kinds, [begin_in_pos-[pos], begin_in_neg-[neg], end_in_pos-[], end_in_neg-[]]),
    leave_section,
    forall(member(Kind, Kinds), assertz(section(Kind))).

leave_section :- retractall(section(_)).

%!  bias(+Directive, +Where): it is a mode, a determination or a setting.
bias(aleph_set(Name, Value), Where) :- !, bias(set(Name, Value), Where).
bias(set(Name, Value), File:Line) :-
    atom(Name), memberchk(Name, [train_pos, train_neg, test_pos, test_neg]), !,
    forall((is_list(Value) -> member(Source, Value) ; Source = Value),
           (format(string(Text), '~w', [Source]), tell_python([Name, File, Line, Text]))).
bias(set(Name, Value), File:Line) :-
    maplist(term_text, [Name, Value], Texts),
    tell_python([set, File, Line|Texts]).
bias(determination(Target, Predicate), File:Line) :-
    (   Target = Name/Arity, Predicate = BodyName/BodyArity, integer(Arity), integer(BodyArity)
    ->  maplist(term_text, [Name, Arity, BodyName, BodyArity], Texts),
        tell_python([determination, File, Line|Texts])
    ;   refuse('~w:~d: write this as determination(target/2, predicate/1), with the arities.', [File, Line])
    ).
bias(Goal, _) :-
    Goal =.. [Kind, Predicate], memberchk(Kind, [lazy_evaluate, positive_only]),
    ground(Predicate), Predicate = Name/Arity, atom(Name), integer(Arity), !,
    term_text(Name, Text), tell_python([Kind, Text, Arity]).
bias(Goal, File:Line) :-
    Goal =.. [Kind, Recall, Mode], memberchk(Kind, [modeh, modeb, mode]),
    (   callable(Mode), (Recall == (*) ; integer(Recall), Recall > 0)
    ->  mode_tree(Mode, Tree), tell_python([Kind, File, Line, Recall|Tree])
    ;   refuse('~w:~d: write a mode as ~w(1, name(+type,-type)), with a recall above 0 or *.', [File, Line, Kind])
    ).
