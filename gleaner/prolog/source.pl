/*  Reads a Prolog file term by term, so that each term and each mistake has its line. */
:- module(gleaner_source, [each_term/3]).
:- use_module(limits).
:- use_module(messages).

:- meta_predicate each_term(+, +, 4).
:- dynamic undecodable/2.

%!  each_term(+File, +Options, :Action): call Action(Term, File:Line, Options, Stream) on each term.
each_term(File, Options, Action) :-
    setup_call_cleanup(open_source(File, In),
                       catch(read_terms(In, File, Options, Action), error(Formal, Context),
                             cannot_read(Formal, Context, File, In)),
                       close(In)).

open_source(File, _) :-
    exists_file(File), size_file(File, Size), limit_value(megabytes, Most), Size > Most * 1 000 000,
    refuse('~w: the file is larger than the limit of ~D MB. Raise it with --set megabytes=N.', [File, Most]).
open_source(File, In) :-
    catch(open(File, read, In, [encoding(utf8), bom(true)]), Error,
          (error_text(Error, Why), refuse('~w: cannot be read. ~w', [File, Why]))),
    (   peek_char(In, #) -> skip(In, 0'\n) ; true ).  % as in a script's #!

read_terms(In, File, Options, Action) :-
    limit_value(nesting, Deepest),
    repeat,
    read_term(In, Term, [module(task), term_position(Position), quasi_quotations(_)|Options]),
    (   undecodable(In, _) -> check_decoded(Term, File, Position, In) ; true ),
    (   Term == end_of_file
    ->  !
    ;   arg(2, Position, Line),
        (   term_size(Term, Size), Size =< Deepest -> true ; nests_within(Term, Deepest) -> true ; too_deep(File:Line) ),
        once(call(Action, Term, File:Line, Options, In)),
        fail
    ).

% A list is one level, however long.
nests_within(Term, _) :- \+ compound(Term), !.
nests_within(Term, Levels) :-
    Levels > 0, Left is Levels - 1,
    forall((is_list(Term) -> member(Part, Term) ; arg(_, Term, Part)), nests_within(Part, Left)).

too_deep(Where) :-
    limit_value(nesting, Deepest),
    refuse('~w: this term nests deeper than the limit of ~D. Raise it with --set nesting=N.', [Where, Deepest]).

cannot_read(syntax_error(_), _, File, In) :- retract(undecodable(In, Line)), !, not_utf8(File:Line).
cannot_read(syntax_error(What), Context, File, In) :- !,
    (   (Context = stream(_, Line, _, _) ; Context = file(_, Line, _, _)), Line > 0 -> true ; line_count(In, Line) ),
    error_text(error(syntax_error(What), _), Why),
    refuse('~w:~d: ~w. Look for a missing full stop, bracket or quote here or just above.', [File, Line, Why]).
cannot_read(resource_error(c_stack), _, File, In) :- !,
    line_count(In, Line),
    refuse('~w:~d: the nesting of a term here is more than SWI-Prolog can read. Write it as several facts.',
           [File, Line]).
cannot_read(Formal, Context, File, In) :-
    line_count(In, Line),
    error_text(error(Formal, Context), Why),
    refuse('~w:~d: ~w.', [File, Line, Why]).

:- multifile user:message_hook/3.

user:message_hook(io_warning(In, _), _, _) :- line_count(In, Line), assertz(undecodable(In, Line)).

% Bytes that are not UTF-8 all become U+FFFD. That does no harm in a comment, but would make different names equal.
check_decoded(Term, File, Position, In) :-
    retractall(undecodable(In, _)),
    format(string(Text), '~w', [Term]),
    (   sub_string(Text, _, _, _, "\xFFFD\") -> arg(2, Position, Line), not_utf8(File:Line) ; true ).

not_utf8(File:Line) :-
    refuse('~w:~d: this is not UTF-8 text. Save the file as UTF-8, or begin it with :- encoding(iso_latin_1).',
           [File, Line]).
