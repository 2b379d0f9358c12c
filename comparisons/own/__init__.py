"""A user's own model, draws or closed form, in place of one side of a comparison."""
