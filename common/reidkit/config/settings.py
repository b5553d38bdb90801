"""The base of every config, and the value types that configs share."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic_core import PydanticCustomError

from reidkit.errors import suggestion


class Settings(BaseModel):
    """Frozen and strict. The docstring under a field is its entry in the manual."""

    model_config = ConfigDict(
        frozen=True,
        strict=True,
        allow_inf_nan=False,
        defer_build=True,
        protected_namespaces=(),
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        for key in values:
            if key not in cls.model_fields:
                raise fault(key, f"unknown key. {suggestion(key, cls.model_fields)}")
        return {key: tuple(v) if isinstance(v, list) else v for key, v in values.items()}


def fault(key: str, message: str) -> PydanticCustomError:
    """For a validator to blame one key of its section."""
    return PydanticCustomError("fault", "{message}", {"key": key, "message": message})


def path_or(*keywords: str) -> BeforeValidator:
    """Makes a path absolute, so that a stored config means the same from any folder."""

    def absolute(value: object) -> object:
        if type(value) not in (str, int) or str(value).partition(":")[0] in keywords:
            return value
        if value == "":
            raise ValueError("is empty")
        return str(Path(str(value)).expanduser().absolute())

    return BeforeValidator(absolute)


Fraction = Annotated[float, Field(ge=0, le=1)]
Precision = Literal["mixed", "fp32"]
Side = Annotated[int, Field(ge=8, le=4096)]
Size = tuple[Side, Side]
