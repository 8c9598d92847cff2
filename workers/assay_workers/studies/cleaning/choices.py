"""The names under which a suite's defects, cleaners and probes appear in its results."""

from collections import Counter
from collections.abc import Callable, Sequence

from assay_shared.choice import Choice
from assay_shared.errors import Place, SuiteError, suggest, under
from assay_workers.plugins import Family
from assay_workers.studies.recipe import Recipe


class Choices:
    """One of a suite's lists, to which its matrix may add."""

    def __init__(
        self,
        family: Family,
        key: str,
        listed: Sequence[Choice],
        locate: Callable[[Choice], Choice] = lambda choice: choice,
    ) -> None:
        self._family, self._locate = family, locate
        self.recipes: dict[str, Recipe] = {}
        self.places: dict[str, Place] = {}
        uses = Counter(choice.name for choice in listed if not choice.shown_as)
        self.listed = [
            self._add(choice, (key, place), plain=uses[choice.name] == 1)
            for place, choice in enumerate(listed)
        ]

    def pick(self, choice: Choice, place: Place) -> str:
        """The name of a listed choice, or of a new one."""
        if choice == Choice.of(choice.name):
            if choice.name in self.recipes:
                return choice.name
            if not self._family.knows(choice.name):
                advice = suggest(choice.name, [*self.recipes, *self._family.names()])
                raise SuiteError(f"Unknown {self._family.noun} {choice.name!r}. {advice}", *place)
        return self._add(choice, place, plain=False)

    def _add(self, choice: Choice, place: Place, *, plain: bool) -> str:
        options = ", ".join(f"{key}={value}" for key, value in choice.options.items())
        name = choice.shown_as or (
            choice.name if plain or not options else f"{choice.name}({options})"
        )
        with under(*place):
            recipe = Recipe.of(self._family, self._locate(choice))
            if name == "none" and recipe.steps:
                raise SuiteError("The name 'none' is the baseline's. Choose another.")
            if self.recipes.setdefault(name, recipe).steps != recipe.steps:
                raise SuiteError(
                    f"Two different entries are called {name!r}. Rename one with `as:`."
                )
        self.places.setdefault(name, place)
        return name
