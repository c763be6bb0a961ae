"""How a model is learned. Start at `recipe.py`."""
