"""Find a family's recipe. That of models/normal_mean.py is NORMAL_MEAN, in one of these files."""

from bothways.models.recipe import Recipe
from bothways.models.recipes import angles, counts, multivariate, normals, rates, upper_ends

RECIPES = {
    name.lower(): recipe
    for file in (angles, counts, multivariate, normals, rates, upper_ends)
    for name, recipe in vars(file).items()
    if isinstance(recipe, Recipe)
}
