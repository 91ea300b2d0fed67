"""ClothNet (Lassner, Pons-Moll and Gehler 2017): people in clothing, made in two steps.

A `sketch` module samples a map of `labels`, freely or on a `body`, and the `portray` module
paints it. `model` chains the two. `annotate`, `fitting` and `corpus` make their training data.
"""
