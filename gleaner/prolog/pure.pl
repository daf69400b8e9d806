/*  The built-in and library predicates that a task may call without --trust.

    Each computes on its arguments and on the task's own database, and touches nothing else. The sandbox checks the
    goals that it calls in turn. Before you add one, read its manual for goals that hide in data: in an option, a
    format, a message, a hook or an attribute. Predicates such as setarg/3, which could change a goal after its check,
    stay out too.
*/
:- module(gleaner_pure, [pure/1]).

%!  pure(+Goal): whatever its arguments, or with the arguments that it has.
pure(Goal) :- functor(Goal, Name, Arity), listed(_, Predicates), memberchk(Name/Arity, Predicates), !.
pure(Goal) :- functor(Goal, Name, _), memberchk(Name, [call, >>, /]), !.
pure(Goal) :- with_pure_arguments(Goal), !.
pure(Goal) :- from_pure_library(Goal).

listed(control, [
    true/0, otherwise/0, fail/0, false/0, !/0, repeat/0, (',')/2, (;)/2, '|'/2, (->)/2, (*->)/2, (\+)/1, not/1, once/1,
    ignore/1, forall/2, (^)/2, throw/1, catch/3, catch_with_backtrace/3,
    findall/3, findall/4, findnsols/4, findnsols/5, bagof/3, setof/3, phrase/2,
    phrase/3, call_dcg/3, call_cleanup/2, setup_call_cleanup/3, call_with_depth_limit/3, call_with_inference_limit/3,
    freeze/2, frozen/2, tnot/1, not_exists/1, undefined/0, abolish_all_tables/0, garbage_collect/0
]).
listed(terms, [
    var/1, nonvar/1, attvar/1, atom/1, number/1, integer/1, float/1, rational/1, rational/3, atomic/1, compound/1,
    callable/1, is_list/1, string/1, blob/2, ground/1, nonground/2, cyclic_term/1, acyclic_term/1, (=)/2, (\=)/2, (==)/2,
    (\==)/2, (@<)/2, (@>)/2, (@=<)/2, (@>=)/2, (=@=)/2, (\=@=)/2, ?= / 2, compare/3, unify_with_occurs_check/2,
    unifiable/3, subsumes_term/2, functor/3, functor/4, arg/3, (=..)/2, compound_name_arity/3,
    compound_name_arguments/3, copy_term/2, copy_term/3, copy_term_nat/2, duplicate_term/2, term_variables/2,
    term_variables/3, numbervars/1, numbervars/3, term_hash/2, term_hash/4, variant_sha1/2, variant_hash/2,
    strip_module/3, is_dict/1, is_dict/2, get_dict/3, put_dict/3, put_dict/4, del_dict/4, dict_pairs/3, dict_create/3
]).
listed(numbers, [
    (is)/2, (<)/2, (>)/2, (=<)/2, (>=)/2, (=:=)/2, (=\=)/2, succ/2, plus/3, between/3, divmod/4, truncate/2,
    nth_integer_root_and_remainder/4, float_class/2, float_parts/4, bounded_number/3, date_time_stamp/2,
    stamp_date_time/3, day_of_the_week/2, parse_time/2, parse_time/3, get_time/1, statistics/2
]).
listed(lists, [length/2, memberchk/2, sort/2, sort/4, msort/2, keysort/2, predsort/3, sublist/3]).
listed(text, [
    atom_chars/2, atom_codes/2, atom_length/2, atom_number/2, atom_string/2, atom_concat/3, atomic_concat/3,
    atomic_list_concat/2, atomic_list_concat/3, atomics_to_string/2, atomics_to_string/3, concat_atom/2, concat_atom/3,
    sub_atom/5, sub_atom_icasechk/3, char_code/2, char_type/2, code_type/2, name/2, number_chars/2, number_codes/2,
    number_string/2, upcase_atom/2, downcase_atom/2, string_chars/2, string_codes/2, string_code/3, string_concat/3,
    string_length/2, string_lower/2, string_upper/2, string_to_atom/2, string_to_list/2, sub_string/5, split_string/4,
    text_concat/3, text_to_string/2, term_to_atom/2, term_string/2, atom_to_term/3, with_output_to/2, wildcard_match/2,
    file_base_name/2, file_directory_name/2, file_name_extension/3, gensym/2, reset_gensym/0, reset_gensym/1
]).
listed(asking_about_the_program, [
    current_predicate/1, current_predicate/2, current_op/3, current_prolog_flag/2, current_module/1,
    current_arithmetic_function/1
]).
% Those that take a message are safe because stand_ins.pl replaces them.
listed(printing_that_is_discarded, [
    write/1, writeln/1, writeq/1, write_canonical/1, print/1, portray_clause/1, nl/0, tab/1, put_char/1, flush_output/0,
    print_message/2, debug/3, assertion/1, debug/1, nodebug/1, debugging/1
]).

with_pure_arguments(format(Format)) :- plain_format(Format).
with_pure_arguments(format(Format, _)) :- plain_format(Format).
with_pure_arguments(format(Output, Format, _)) :- harmless_output(Output), plain_format(Format).
with_pure_arguments(Goal) :-
    Goal =.. [Name, Output|Rest], length(Rest, Others),
    memberchk(Name-Others, [write-1, writeln-1, writeq-1, write_canonical-1, print-1, nl-0, tab-1, put_char-1,
                            flush_output-0, normalize_space-1, format_time-2, format_time-3]),
    harmless_output(Output).
with_pure_arguments(exists_source(Source)) :- subsumes_term(library(_), Source).
with_pure_arguments(predicate_property(Head, _)) :- nonvar(Head), Head \= _:_.

harmless_output(Output) :- atom(Output), memberchk(Output, [user_output, user_error, current_output]).
harmless_output(Output) :- compound(Output), functor(Output, Kind, 1), memberchk(Kind, [atom, string, codes, chars]).

% The directive ~@ calls its argument, and ~W takes options that may name a goal.
plain_format(Format) :-
    ground(Format),
    catch(text_to_string(Format, Text), _, fail),
    string_chars(Text, Characters),
    phrase(plain_directives, Characters).

plain_directives --> [].
plain_directives -->
    [~], !, column, ( [:] -> [] ; [] ), [Letter],
    { sub_atom('acdDeEfgGhHiIknNpqrRstw~|+', _, 1, _, Letter) }, !,
    plain_directives.
plain_directives --> [_], plain_directives.

column --> ['`', _], !.
column --> [*], !.
column --> digits.

digits --> [Digit], { char_type(Digit, digit) }, !, digits.
digits --> [].

% All that these libraries export is pure, except where an argument is of a kind that the sandbox cannot follow.
from_pure_library(Goal) :-
    predicate_property(task:Goal, implementation_module(Library)),
    memberchk(Library, [aggregate, apply, assoc, clpb, clpfd, clpq, clpr, dcg_basics, dcg_high_order, dif, error,
                        heaps, lists, occurs, ordsets, pairs, random, rbtrees, solution_sequences,
                        swi_option, terms, ugraphs, varnumbers, when]),
    \+ (predicate_property(task:Goal, meta_predicate(Declaration)), arg(_, Declaration, :)).
