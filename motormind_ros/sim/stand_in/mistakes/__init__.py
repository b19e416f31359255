"""The stand-in's mistakes of meaning: those that a scene forces, and those drawn when noisy."""
