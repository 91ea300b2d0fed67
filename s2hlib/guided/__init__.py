"""Guided rendering: the drawn shape and the reference's own pixels, without a latent code.

`method` joins the steps: `proportions` tames a rough layout, `wardrobe` chooses each region's look,
`face` fits the head, the renderer shades the figure, and `composite` lays real pixels over it.
"""
