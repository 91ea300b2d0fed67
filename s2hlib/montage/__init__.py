"""Face and body montage with InsetGAN (Frühstück et al. 2022; Sketch2Human, Section IV-B)."""
