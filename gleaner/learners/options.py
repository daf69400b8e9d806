"""Every method's options in one place, for the code outside this package. Importing it loads no learner."""

from gleaner.learners.boosting.options import RankBoostOptions
from gleaner.learners.common_options import Options, flag, offered
from gleaner.learners.covering.options import WEIGHTINGS, SlidesOptions
from gleaner.learners.ensembles.options import StackOptions
from gleaner.learners.gleaner_options import GleanerOptions
from gleaner.learners.methods import TABLE

__all__ = [
    "METHODS",
    "WEIGHTINGS",
    "GleanerOptions",
    "Options",
    "RankBoostOptions",
    "SlidesOptions",
    "StackOptions",
    "flag",
    "offered",
]

# Each method's class of options, by the method's name.
METHODS: dict[str, type[Options]] = {name: method.options_class for name, method in TABLE.items()}
