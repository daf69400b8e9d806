/*  Reads a task's files term by term, and sends what they hold to Python.

    Clauses stream through without being stored. Only a task with a directive that must be run is read
    again, into the database, which is sent at the end.
*/
:- module(gleaner_reader, [read_background/2, read_examples/3, first_predicate/2, parse_example/2, parse_clause/1]).
:- use_module(wire).
:- use_module(program).

:- dynamic storing/0, loaded/1, origin/3, postponed/2, library_folder/1, undecodable/2, open_if/1, section/1, located/2.

read_background(File, Library) :-
    assertz(library_folder(Library)),
    catch(load(File), must_run_directives, read_into_database(File)).

read_into_database(File) :-
    tell_python([restart]),
    retractall(loaded(_)), retractall(section(_)), retractall(located(_, _)),
    assertz(storing),
    load(File),
    forall(retract(postponed(Goal, Where)), run(Goal, Where)),
    forall(stored_clause(Head, Body, Where), send_clause(Head, Body, Where)).

stored_clause(Head, Body, Where) :-
    current_predicate(task:Name/Arity),
    functor(Head, Name, Arity),
    predicate_property(task:Head, dynamic),
    \+ predicate_property(task:Head, imported_from(_)),
    \+ sub_atom(Name, 0, _, _, $),
    (   origin(Name, Arity, Where) -> true ; once(loaded(File)), Where = File:0 ),
    clause(task:Head, Body).

load(File) :-
    absolute_file_name(File, Path),
    loaded(Other), absolute_file_name(Other, Path), !.
load(File) :-
    assertz(loaded(File)),
    tell_python([file, File]), flush_output(replies),
    each_term(File, [], take),
    retractall(section(_)).

%!  each_term(+File, +Options, :Action): call Action(Term, File:Line, Options, Stream) on each term.
each_term(File, Options, Action) :-
    setup_call_cleanup(open_source(File, In),
                       catch(read_terms(In, File, Options, Action), error(Formal, Context),
                             cannot_read(Formal, Context, File, In)),
                       close(In)).

open_source(File, _) :-
    exists_file(File), size_file(File, Size), nb_getval(gleaner_megabytes, Most), Size > Most * 1 000 000,
    refuse('~w: the file is larger than the limit of ~D MB. Raise it with --set megabytes=N.', [File, Most]).
open_source(File, In) :-
    catch(open(File, read, In, [encoding(utf8), bom(true)]), Error,
          (error_text(Error, Why), refuse('~w: cannot be read. ~w', [File, Why]))).

read_terms(In, File, Options, Action) :-
    nb_getval(gleaner_nesting, Deepest),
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
    nb_getval(gleaner_nesting, Deepest),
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

take(Term, Where, _, _) :- var(Term), !, not_a_clause(Term, Where).
take((:- Directive), Where, _, In) :- !, directive(Directive, Where, In).
take((?- Directive), Where, _, In) :- !, directive(Directive, Where, In).
take(_, _, _, _) :- section(_), !.
take((Head :- Body), Where, _, _) :- Head == false, !, take_clause('aleph false', Body, Where).
take((Head :- Body), Where, _, _) :- !, take_clause(Head, Body, Where).
take((Head --> Body), Where, _, In) :- !, dcg_translate_rule((Head --> Body), Clause), take(Clause, Where, _, In).
take(Fact, Where, _, _) :- take_clause(Fact, true, Where).

take_clause(Head, _, Where) :- \+ plain_head(Head), !, not_a_clause(Head, Where).
take_clause(Head, Body, Where) :-
    storing, !,
    functor(Head, Name, Arity),
    (   origin(Name, Arity, _) -> true ; own(Name/Arity), assertz(origin(Name, Arity, Where)) ),
    assertz(task:(Head :- Body)).
take_clause(Head, Body, Where) :- send_clause(Head, Body, Where).

plain_head(Head) :- callable(Head), \+ reserved(Head).

reserved(_:_).
reserved((_,_)).
reserved((_;_)).
reserved((_->_)).
reserved((_=>_)).
reserved((_:-_)).
reserved((:-_)).
reserved([_|_]).

not_a_clause(Term, Where) :-
    nonvar(Term), Term = _:_, !,
    warn(Where, 'a clause for another module is skipped.', []).
not_a_clause(Term, File:Line) :-
    refuse('~w:~d: ~W is not a fact or a rule. End each with a full stop, not a comma.',
           [File, Line, Term, [quoted(true), max_depth(6)]]).

send_clause(Head, Body, File:Line) :-
    Body == true, ground(Head), Head =.. [Name, Arg|Args], !,
    functor(Head, _, Arity),
    (   nb_current(gleaner_block, Name/Arity)
    ->  true
    ;   term_text(Name, Text),
        (   located(Name, Arity) -> true ; assertz(located(Name, Arity)), record([origin, File, Line, Text, Arity]) ),
        record([facts, Text, Arity]), nb_setval(gleaner_block, Name/Arity)
    ),
    row([Arg|Args]).
send_clause(Head, Body, File:Line) :-
    (   sub_goal(Body, Goal), \+ callable(Goal)
    ->  refuse('~w:~d: ~q in the body of this rule is not a goal.', [File, Line, Goal])
    ;   true
    ),
    functor(Head, Name, Arity),
    maplist(term_text, [Name, (Head :- Body)], [NameText, Text]),
    (   term_size(Head-Body, Size), Size < 200 -> clause_tree(Head, Body, Tree) ; Tree = [] ),
    tell_python([rule, File, Line, NameText, Arity, Text|Tree]).

sub_goal(Body, _) :- var(Body), !, fail.
sub_goal((A,B), Goal) :- !, (sub_goal(A, Goal) ; sub_goal(B, Goal)).
sub_goal(Goal, Goal).

tell_python(Fields) :- nb_setval(gleaner_block, none), record(Fields).

warn(File:Line, Format, Args) :-
    format(string(Text), Format, Args),
    tell_python([warning, File, Line, Text]).

directive(Goal, Where, _) :- \+ callable(Goal), Goal \== [], !, warn(Where, 'this directive is not a goal.', []).
directive((A,B), Where, In) :- term_variables(A, []), !, directive(A, Where, In), directive(B, Where, In).
directive(encoding(Encoding), _, In) :- !, set_stream(In, encoding(Encoding)).
directive(Goal, _, _) :- without_effect(Goal), !.
directive(Goal, File:_, _) :- enter_section(Goal), !, (section(Kind) -> tell_python([section, Kind, File]) ; true).
directive(Goal, Where, _) :- bias(Goal, Where), !.
directive(Goal, Where, In) :-
    sources(Goal, Sources), !,
    forall(member(Source, Sources), source(Source, Where, In)).
directive(dynamic(Predicates), _, _) :- !,
    forall((sub_term(Part, Predicates), nonvar(Part), Part = Name/Arity, atom(Name), integer(Arity)),
           (   term_text(Name, Text), tell_python([facts, Text, Arity]),
               (   storing -> own(Name/Arity) ; true )
           )).
directive(Goal, Where, _) :- declaration(Goal), !, send_declaration(Goal, Where).
directive(table(_), File:Line, _) :- !,
    refuse('~w:~d: a table that calls a predicate to join its answers, or is of another module, needs --trust.',
           [File, Line]).
directive(_, _, _) :- \+ storing, !, throw(must_run_directives).
directive(if(Condition), Where, In) :- !, choose_branch(if(Condition), Where, In).
directive(Goal, File:Line, In) :-
    memberchk(Goal, [elif(_), else, endif]), !,
    (   retract(open_if(In)) -> true ; refuse('~w:~d: this ~w has no :- if above it.', [File, Line, Goal]) ),
    skip_branches(Goal, File:Line, In).
directive(abolish(Name, Arity), Where, In) :- !, directive(abolish(Name/Arity), Where, In).
directive(abolish(Name/Arity), _, _) :- atom(Name), integer(Arity), !,
    functor(Head, Name, Arity),
    (   origin(Name, Arity, _) -> retractall(task:Head) ; true ).
directive(initialization(Goal), Where, _) :- !, assertz(postponed(Goal, Where)).
directive(Goal, Where, _) :- run(Goal, Where).

%!  choose_branch(+Directive, +Where, +Stream): read on from the first branch of an :- if whose condition holds.
choose_branch(endif, _, _) :- !.
choose_branch(Directive, Where, In) :-
    (   (Directive == else ; arg(1, Directive, Condition), holds(Condition, Where))
    ->  assertz(open_if(In))
    ;   end_of_branch(Where, In, Next), choose_branch(Next, Where, In)
    ).

holds(Condition, Where) :-
    outcome(Condition, Outcome),
    (   Outcome = skipped(Why) -> skipped(if(Condition), Where, Why), fail ; Outcome == true ).

skip_branches(endif, _, _) :- !.
skip_branches(_, Where, In) :- end_of_branch(Where, In, Next), skip_branches(Next, Where, In).

% A branch for another Prolog may have syntax that this one cannot read.
end_of_branch(File:Line, In, Next) :-
    repeat,
    read_term(In, Term, [module(task), syntax_errors(quiet), quasi_quotations(_)]),
    (   Term == end_of_file -> refuse('~w:~d: this conditional has no :- endif. Add one.', [File, Line])
    ;   subsumes_term((:- if(_)), Term) -> skip_branches(else, File:Line, In), fail
    ;   member(Next, [elif(_), else, endif]), subsumes_term((:- Next), Term) -> Term = (:- Next), !
    ).

without_effect(discontiguous(_)).
without_effect(multifile(_)).
without_effect(style_check(_)).
without_effect(no_style_check(_)).
without_effect(module(_, _)).
without_effect(redefine_system_predicate(_)).
without_effect(use_module(library(aleph))).
without_effect(Goal) :- memberchk(Goal, [aleph, aleph_read_all, begin_bg, end_bg]).

%!  enter_section(+Directive): it begins or ends the examples in a file that holds a whole task.
enter_section(Goal) :-
    memberchk(Goal-Kinds, [begin_in_pos-[pos], begin_in_neg-[neg], end_in_pos-[], end_in_neg-[]]),
    retractall(section(_)),
    forall(member(Kind, Kinds), assertz(section(Kind))).

send_declaration(Goal, Where) :-
    catch((Goal = table(_), \+ storing -> true ; declare(Goal)), Error, true),
    (   var(Error)
    ->  term_text(Goal, Text), tell_python([declaration, Text])
    ;   error_text(Error, Why), skipped(Goal, Where, Why)
    ).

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
bias(Goal, File:Line) :-
    Goal =.. [Kind, Recall, Mode], memberchk(Kind, [modeh, modeb, mode]),
    (   callable(Mode), (Recall == (*) ; integer(Recall), Recall > 0)
    ->  mode_tree(Mode, Tree), tell_python([Kind, File, Line, Recall|Tree])
    ;   refuse('~w:~d: write a mode as ~w(1, name(+type,-type)), with a recall above 0 or *.', [File, Line, Kind])
    ).

sources(Sources, Sources) :- is_list(Sources).
sources(use_module(Source, _), [Source]).
sources(Goal, Sources) :-
    Goal =.. [Name, Source], memberchk(Name, [consult, reconsult, ensure_loaded, include, use_module, compile]),
    (   is_list(Source) -> Sources = Source ; Sources = [Source] ).

source(Source, File:Line, _) :- \+ ground(Source), !,
    refuse('~w:~d: a file name is a variable. Put it in single quotes.', [File, Line]).
source(library(Name), Where, _) :- !,
    (   declaration(use_module(library(Name)))
    ->  send_declaration(use_module(library(Name)), Where)
    ;   skipped(use_module(library(Name)), Where, "that library is not allowed without --trust")
    ).
source(gleaner(Name), Where, _) :- !, library_folder(Folder), include_file(Name, Folder, Where).
source(-Source, Where, In) :- !, source(Source, Where, In).
source(Source, File:Line, _) :- file_directory_name(File, Folder), include_file(Source, Folder, File:Line).

include_file(Source, Folder, File:Line) :-
    format(atom(Name), '~w', [Source]),
    directory_file_path(Folder, Name, Base),
    (   member(Suffix, ['.pl', '.yap', '.prolog', '']),
        atom_concat(Base, Suffix, Found),
        (   exists_file(Found) -> true ; tell_python([file, Found]), fail )
    ->  load(Found)
    ;   refuse('~w:~d: there is no file ~w or ~w.pl. Add it, or correct the name.', [File, Line, Base, Base])
    ).

run(Goal, Where) :-
    outcome(Goal, Outcome),
    (   Outcome = skipped(Why) -> skipped(Goal, Where, Why)
    ;   Outcome == false -> skipped(Goal, Where, "it fails")
    ;   true
    ).

%!  outcome(+Goal, -Outcome): run a directive's goal, which gives true, false or skipped(Why).
outcome(Goal, Outcome) :-
    unsafe(Goal, Undefined, Unsafe),
    (   Unsafe \== no
    ->  format(string(Why), '~w, which needs --trust', [Unsafe]), Outcome = skipped(Why)
    ;   Undefined = [Predicate|_]
    ->  forall(member(Missing, Undefined), abolish(task:Missing)),
        format(string(Why), '~q is not defined', [Predicate]), Outcome = skipped(Why)
    ;   functor(Goal, halt, _)
    ->  Outcome = skipped("it would end the run")
    ;   catch(call_with_inference_limit(task:Goal, 500 000 000, Result), Error, true)
    ->  (   nonvar(Error) -> error_text(Error, Why), Outcome = skipped(Why)
        ;   Result == inference_limit_exceeded -> Outcome = skipped("it does not end")
        ;   Outcome = true
        )
    ;   Outcome = false
    ).

skipped(Goal, Where, Why) :-
    \+ \+ ( numbervars(Goal, 0, _),
            warn(Where, 'the directive ~W is skipped: ~w.', [Goal, [quoted(true), numbervars(true), max_depth(6)], Why])
          ).

%!  read_examples(+File, +Shape, +Which): a row per example, of its line and its leaves.
read_examples(File, Shape, Which) :-
    term_variables(Shape, Leaves),
    record([examples]),
    each_example(File, Which, take_example(Shape-Leaves)).

%!  each_example(+File, +Which, :Action): Which is `all`, section(Kind), or wrapped(Kind, Skipped) as in pos(Example),
%   where Skipped lists the predicates whose examples are passed over.
each_example(File, all, Action) :- !, each_term(File, [variable_names(_)], Action).
each_example(File, Which, Action) :- retractall(section(_)), each_term(File, [variable_names(_)], pick(Which, Action)).

pick(section(_), _, Term, _, _, In) :-
    nonvar(Term), Term = (:- Goal), !,
    (   Goal = encoding(Encoding) -> set_stream(In, encoding(Encoding)) ; ignore(enter_section(Goal)) ).
pick(section(Kind), Action, Term, Where, Options, In) :- (section(Kind) -> call(Action, Term, Where, Options, In) ; true).
pick(wrapped(Kind), Action, Term, Where, Options, In) :- pick(wrapped(Kind, []), Action, Term, Where, Options, In).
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
    (   plain_head(Head), \+ (sub_goal(Body, Goal), \+ callable(Goal))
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
