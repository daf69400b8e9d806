"""The learning methods. Each takes a `Problem` and returns a `Fit`. `methods.py` lists them and says how to add one."""
