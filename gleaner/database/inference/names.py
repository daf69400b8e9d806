"""What the names of tables and columns suggest."""

import re
from enum import IntEnum
from functools import cache

_ID_WORDS = {"id", "ids", "uuid", "guid", "key", "pk", "fk", "sk"}
# These end the name of an identifier too, as in order_no, but also of a count, as in page_no. Values must decide.
_SERIAL_WORDS = {"no", "nr", "num", "number", "code", "ref"}
_ENDS_IN_ID = re.compile(r"(aid|valid|grid|bid|oid|acid|uid|brid|pid|covid|solid|amid|drid|orchid)$")  # plain words
_TABLE_PREFIXES = {"tbl", "dim", "fact", "raw", "stg"}

# Whole numbers under such a name are amounts or times, and identify nothing.
_MEASURES = set(
    """year yr season quarter month week day hour minute second date time age count total sum amount price cost
    quantity qty size length width height weight distance duration score points rank rate income salary""".split()
)
_TIME_PARTS = {"year", "yr", "season", "quarter", "month", "week", "day", "hour"}
# Whole numbers under such a name have no order.
_CODES = set("code zip zipcode postcode postal phone type kind class category status state region colour color".split())
# Who or what another row is to this one. Such a column may refer to a table that its name does not give.
_HIERARCHIES = set("parent manager mgr supervisor boss mentor reports referrer referred reply previous next".split())
_ROLES = _HIERARCHIES | set(
    """child head lead leader owner author creator editor by via buyer seller sender receiver recipient payer payee
    assignee approver winner loser home away source target origin destination from to original rep""".split()
)
# Any table may have a column of such a name, so two of them need not hold the same things.
_GENERIC = _SERIAL_WORDS | {"name", "title", "index", "idx", "row", "unnamed", "column"}
_COUNTING = {"n", "num", "number", "count", "total"}


class Support(IntEnum):
    """How strongly a column's name says that it refers to a key."""

    NONE = 0
    PARTIAL = 1  # as home_team_id and cust_id do
    FULL = 2  # as team_id does


@cache
def words_of(header: str) -> tuple[str, ...]:
    """As in playerID, player_id and Player Id. A number at the end, as in team1_id, only tells two columns apart."""
    spaced = re.sub(
        r"(?<=[a-z])(?=[A-Z])|(?<=[A-Za-z]ID)(?=[a-z]{2})|(?<=[a-z]ID)(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])(?<!I)",
        " ",
        header,
    )
    return tuple(re.findall(r"[^\W\d_]+", spaced.lower()))


def singular(word: str) -> str:
    if word == "people":
        return "person"
    if word.endswith(("ss", "us", "is", "series")):
        return word
    return re.sub(r"ies$", "y", re.sub(r"(?<=ss|us|ch|sh)es$|(?<=x)es$|(?<!ie)s$", "", word))


@cache
def thing_of(table: str) -> str:
    """What a table's rows are: `order_item` for Order Items."""
    words = [word for word in table.split("_") if word not in _TABLE_PREFIXES] or [table]
    return "_".join([*words[:-1], singular(words[-1])])


class Name:
    """A column's name, taken apart. `stems` are the things that other names in the database are known to stand for."""

    def __init__(self, header: str, stems: set[str]) -> None:
        words = list(words_of(header))
        if words and (glued := re.fullmatch(r"(.{2,})(id|key)", words[-1])):  # as in customerid
            is_known = squashed("".join(words).removesuffix(glued[2])) in stems or squashed(glued[1]) in stems
            if is_known or (glued[2] == "id" and len(glued[1]) > 3 and not _ENDS_IN_ID.search(glued[0])):
                words[-1:] = glued.groups()
        self.says_identifier = any(word in _ID_WORDS for word in words)
        if len(words) > 1 and words[-1] in _SERIAL_WORDS:
            words.pop()
        self.words = [word for word in words if word not in _ID_WORDS]
        self.stem = "" if _GENERIC.issuperset(self.words) else squashed("".join(self.words))
        last = singular(self.words[-1]) if self.words else ""
        self.says_time_part = last in _TIME_PARTS
        self.says_measure = last in _MEASURES and (not self.says_identifier or last in ("year", "yr"))
        self.says_code = bool(_CODES.intersection(words_of(header)[-1:]))
        self.says_role = bool(_ROLES.intersection(self.words))
        self.says_hierarchy = bool(_HIERARCHIES.intersection(self.words))
        # As `comments` and n_comment do, beside a table of comments.
        is_counted = len(self.words) > 1 and self.words[0] in _COUNTING
        self.says_count = not self.says_identifier and (is_counted or self.words[-1:] not in ([], [last]))

    def names_table(self, table: str) -> bool:
        return self.stem == squashed(table)

    def qualifies(self, table: str) -> bool:
        """Whether it is a table's name with more words after it."""
        return any(squashed("".join(self.words[:end])) == squashed(table) for end in range(1, len(self.words)))

    def support_for(self, key: Name, table: str, own_table: str) -> Support:
        """How strongly this name, in its own table, points at the key of a table."""
        names = {squashed(table), key.stem} - {""}
        if not self.stem:
            return Support.NONE
        if self.stem in names:
            return Support.FULL
        names |= _short_names(table, own_table)
        if self.stem in names:
            return Support.PARTIAL
        endings = {squashed("".join(self.words[start:])) for start in range(1, len(self.words))}
        if self.words[-1] in _ROLES:  # as in team_id_winner
            endings.add(squashed("".join(self.words[:-1])))
        if len(key.words) > 1 and len(key.words[0]) <= 2:  # a table's initial, as in o_orderkey
            names.add(squashed("".join(key.words[1:])))
        if not endings.isdisjoint(names) and (self.says_identifier or self.says_role):
            return Support.PARTIAL
        if self.says_identifier and any(self._abbreviates(name) for name in names):
            return Support.PARTIAL
        return Support.NONE

    def _abbreviates(self, name: str) -> bool:
        """As cust_id does customer."""
        return len(self.stem) >= 3 and name.startswith(self.stem)


def _short_names(table: str, other: str) -> set[str]:
    """Seen from `orders`, order_types are just types. Seen from shop_orders, shop_users are just users."""
    words, others = ([singular(word) for word in name.split("_")] for name in (table, other))
    names = {squashed("_".join(word for word in words if word not in others))}
    if words[0] == others[0]:
        names.add(squashed("_".join(words[1:])))
    return names - {""}


def squashed(name: str) -> str:
    """A name without what varies between its spellings."""
    return thing_of(name).replace("_", "") if name else ""
