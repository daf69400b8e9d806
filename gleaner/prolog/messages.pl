/*  Words for the user. SWI-Prolog's own message system can run a goal that hides in a term, so no term of a task
    ever reaches it: terms are only written, by the formats below.
*/
:- module(gleaner_messages, [refuse/2, error_text/2, discard_messages/0]).

%!  refuse(+Format, +Args): end the request with a message for the user.
refuse(Format, Args) :-
    format(string(Text), Format, Args),
    throw(gleaner(Text)).

%!  discard_messages: from now on, what a library would print is not even formatted.
discard_messages :- assertz(user:message_hook(_, _, _)).

%!  error_text(+Exception, -Text): an exception in words, on one line.
error_text(Exception, Text) :-
    (   described(Exception, Description) -> true ; written('it threw ~w', [Exception], Description) ),
    split_string(Description, "\n\t\1\\2\", " ", Parts),
    exclude(==(""), Parts, Words),
    atomic_list_concat(Words, ' ', Text).

described(Exception, Text) :- subsumes_term(gleaner(_), Exception), Exception = gleaner(Text), string(Text).
described(Exception, Text) :-
    subsumes_term(error(_, _), Exception), Exception = error(Formal, _),
    wording(Pattern, Format, Terms), subsumes_term(Pattern, Formal), !,
    Pattern = Formal,
    written(Format, Terms, Text).

wording(instantiation_error, 'an argument is unbound where a value is needed', []).
wording(type_error(evaluable, Term), '~w is not a number or an arithmetic function', [Term]).
wording(type_error(Type, Term), '~w is not of the type ~w', [Term, Type]).
wording(domain_error(Domain, Term), '~w is not in the domain ~w', [Term, Domain]).
wording(existence_error(procedure, _:Predicate), '~w is not defined', [Predicate]).
wording(existence_error(matching_rule, Goal), 'no => rule matches ~w', [Goal]).
wording(existence_error(Kind, Term), 'there is no ~w ~w', [words(Kind), Term]).
wording(permission_error(Action, Kind, Term), 'it may not ~w the ~w ~w', [words(Action), words(Kind), Term]).
wording(evaluation_error(What), 'arithmetic went wrong: ~w', [words(What)]).
wording(resource_error(_), 'it ran out of memory (--set memory=N raises the limit)', []).
wording(syntax_error(What), 'Syntax error: ~w', [words(What)]).
wording(Formal, 'it raised ~w', [Formal]).

written(Format, Terms, Text) :-
    maplist(short_text, Terms, Texts),
    format(string(Text), Format, Texts).

short_text(Term, Text) :- subsumes_term(words(_), Term), !, arg(1, Term, Name), in_words(Name, Text).
short_text(Term, Text) :- format(string(Text), '~W', [Term, [quoted(true), max_depth(8)]]).

in_words(Name, Text) :-
    format(string(Joined), '~W', [Name, [max_depth(8)]]),
    split_string(Joined, "_", "", Words),
    atomic_list_concat(Words, ' ', Text).
