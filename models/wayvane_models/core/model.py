"""What training keeps: the fitted methods, and which of them is served."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from wayvane_models.core.method import Method
from wayvane_models.core.selection import Choice
from wayvane_models.errors import InputError


@dataclass(frozen=True)
class Fitted:
    task: ClassVar[str]
    method_type: ClassVar[type[Method]]

    choice: Choice
    methods: Mapping[str, Any]
    """By name. A subclass declares them again, with its task's `Method`."""

    def method(self, name: str | None = None) -> Any:
        """The named method, or the default one."""
        name = name or self.choice.method
        if name in self.methods:
            return self.methods[name]
        if (method := self.method_type.named(name)).needs_training:
            install = f" Install Wayvane with its `{method.extra}` extra." if method.extra else ""
            raise InputError(
                f"The model has no {name}.{install} Train it with `wayvane train {self.task} --method {name}`, "
                f"or `Options(methods=[{name!r}])`."
            )
        return method()
