/*  Reads files of examples, and the examples and clauses that a user types. */
:- module(gleaner_examples, [read_examples/3, first_predicate/2, parse_example/2, parse_clause/1]).
:- use_module(clauses).
:- use_module(goals).
:- use_module(messages).
:- use_module(notes).
:- use_module(source).
:- use_module(wire).

%!  read_examples(+File, +Shape, +Which): a row per example, of its line and its leaves.
read_examples(File, Shape, Which) :-
    term_variables(Shape, Leaves),
    record([examples]),
    each_example(File, Which, take_example(Shape-Leaves)).

%!  each_example(+File, +Which, :Action): Which is `all`, section(Kind), or wrapped(Kind, Skipped) as in pos(Example),
%   where Skipped lists the predicates whose examples are passed over.
each_example(File, all, Action) :- !, each_term(File, [variable_names(_)], Action).
each_example(File, Which, Action) :- leave_section, each_term(File, [variable_names(_)], pick(Which, Action)).

pick(section(_), _, Term, _, _, In) :-
    nonvar(Term), Term = (:- Goal), !,
    (   Goal = encoding(Encoding) -> set_stream(In, encoding(Encoding)) ; ignore(enter_section(Goal)) ).
pick(section(Kind), Action, Term, Where, Options, In) :- (section(Kind) -> call(Action, Term, Where, Options, In) ; true).
pick(wrapped(Kind, Skipped), Action, Term, File:Line, Options, In) :-
    (   compound(Term), Term =.. [Label, Example], memberchk(Label, [pos, neg])
    ->  (   Label == Kind, \+ (callable(Example), functor(Example, Name, Arity), memberchk(Name/Arity, Skipped))
        ->  call(Action, Example, File:Line, Options, In)
        ;   true
        )
    ;   subsumes_term((:- _), Term) -> true
    ;   refuse('~w:~d: this is not pos(Example) or neg(Example). List each example as such a fact.', [File, Line])
    ).

take_example(Example-Leaves, Term, _:Line, _, _) :- ground(Term), Term = Example, !, row([Line|Leaves]).
take_example(_, Term, Where, _, In) :-
    nonvar(Term), Term = (:- Directive), !,
    (   Directive = encoding(Encoding) -> set_stream(In, encoding(Encoding))
    ;   skipped(Directive, Where, "it stands among examples"), record([examples])
    ).
take_example(Shape-_, Term, Where, [variable_names(Names)], _) :- bad_example(Term, Names, Shape, Where).

bad_example(Term, Names, Shape, Where) :-
    functor(Shape, Target, Arity),
    format(string(Text), '~W', [Term, [quoted(true), variable_names(Names), max_depth(12)]]),
    (   Names = [Name=_|_]
    ->  refuse('~w: ~w is not ground: ~w is a variable. Write it in lower case, or quote it as \'~w\'.',
               [Where, Text, Name, Name])
    ;   \+ ground(Term)
    ->  refuse('~w: ~w is not ground. Give a value in place of each _.', [Where, Text])
    ;   refuse('~w: ~w is not an example of the target ~q as its modeh declares it. Correct it or remove it.',
               [Where, Text, Target/Arity])
    ).

first_predicate(File, Which) :-
    catch(each_example(File, Which, throw_predicate), predicate(Name, Arity),
          (term_text(Name, Text), record([predicate, Text, Arity]))).

throw_predicate(Term, _, _, _) :- callable(Term), Term \= (:- _), functor(Term, Name, Arity), throw(predicate(Name, Arity)).

parse_example(Text, Shape) :-
    parse(Text, Term, Names),
    term_variables(Shape, Leaves),
    (   ground(Term), Term = Shape
    ->  record([examples]), row([0|Leaves])
    ;   bad_example(Term, Names, Shape, 'the example')
    ).

parse_clause(Text) :-
    parse(Text, Term, _),
    (   nonvar(Term), Term = (Head :- Body) -> true ; Head = Term, Body = true ),
    (   plain_head(Head), \+ not_a_goal_in(Body, _)
    ->  clause_tree(Head, Body, Tree), record([clause|Tree])
    ;   refuse('~w is not a clause. Write it as head(A,B) :- literal(A), literal(B).', [Text])
    ).

parse(Text, Term, Names) :-
    split_string(Text, "", " \t\r\n", [Trimmed]),
    (   string_concat(Bare, ".", Trimmed) -> true ; Bare = Trimmed ),
    string_concat(Bare, "\n.", Whole),
    open_string(Whole, In),
    catch(( read_term(In, Term, [module(task), variable_names(Names), quasi_quotations(_)]), read(In, Next) ),
          Error, (error_text(Error, Why), refuse('~w: ~w.', [Text, Why]))),
    (   Next == end_of_file -> true ; refuse('~w: give one at a time.', [Text]) ).
