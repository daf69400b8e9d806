"""Links that seem to be missing, and recorded ones that look wrong.

`suggestions.py` has the steps. The *candidates* are the recorded links and all the tuples that might be added.
Several *components* each give an opinion of every candidate. To learn how far to trust them, they are also asked
about *worlds* in which some links were hidden or replaced on purpose, so that the mistakes there are known.
"""

# The defaults stand here, so that `--help` needs no heavy import.
CONFIDENCE = 0.02  # it is low, because even a plain mistake gets a low confidence where mistakes are assumed to be rare
TOP = 1000  # problems of each kind. Every one that is listed costs some proofs
SOLUTIONS = 5  # per problem
