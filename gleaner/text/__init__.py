"""From annotated text to a task, and from new text to relations.

Both start alike. `parsing.py` turns documents into sentences, `candidates.py` finds the phrases that may be
arguments, `layout.py` lays a batch of them out as arrays, and `facts.py` describes that with Prolog facts.
Then `building.py` labels the pairs and writes a task, or `scoring.py` and `extraction.py` apply a model.
"""
