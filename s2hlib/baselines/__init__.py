"""The trained rivals of Table I, and the encoders of Table IV. Their weights are not shipped."""
