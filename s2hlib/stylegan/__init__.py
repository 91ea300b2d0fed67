"""StyleGAN2 for whole bodies, with Sketch2Human's semantic branch and style mixing."""
