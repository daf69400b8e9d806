"""Chains of links: finding them between two entities, and following them from one.

A *step* is a relation with a direction. Step `2 * r` goes from the subject of relation r to its object, and step
`2 * r + 1` goes back, so `step ^ 1` undoes a step. A *chain* is a list of steps, and a *path* is one way to follow it
that meets no entity twice. A *trait* is something that one entity has, such as three links of some step.
"""
