"""A method is one way to forecast. Each task declares what its methods provide, in its `method.py`."""

import pkgutil
from abc import ABC
from collections.abc import Collection
from functools import cache
from importlib import import_module
from typing import ClassVar, Self

from wayvane_models.errors import InputError


class Method(ABC):
    """A frozen dataclass whose fields are what it has learned. Any in a task's `methods` folder is found by itself."""

    name: ClassVar[str]
    is_baseline: ClassVar[bool] = False
    always_tried: ClassVar[bool] = False
    """Whether training tries it without being asked."""
    needs_training: ClassVar[bool] = True
    """If not, every field has a default."""
    extra: ClassVar[str] = ""
    """The one that Wayvane must be installed with."""

    @classmethod
    @cache
    def all(cls) -> dict[str, type[Self]]:
        """By name: the baseline, those that are always tried, then the others."""
        package = import_module(f"{cls.__module__.rpartition('.')[0]}.methods")
        files = [file.name for file in pkgutil.iter_modules(package.__path__) if not file.name.startswith("_")]
        found = [
            each
            for file in files
            for name, each in vars(import_module(f"{package.__name__}.{file}")).items()
            if isinstance(each, type) and issubclass(each, cls) and "name" in vars(each) and not name.startswith("_")
        ]
        found.sort(key=lambda method: (not method.is_baseline, not method.always_tried, method.name))
        return {method.name: method for method in found}

    @classmethod
    def named(cls, name: str) -> type[Self]:
        if name not in cls.all():
            raise InputError(f"There is no method called {name!r}. The methods are: {', '.join(cls.all())}.")
        return cls.all()[name]

    @classmethod
    def tried(cls, asked: Collection[str]) -> list[type[Self]]:
        return [each for each in cls.all().values() if each.is_baseline or each.always_tried or each.name in asked]
