"""Checking what a program passes to the Python API, as a suite's options are checked."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from assay_shared.errors import InputError, SuiteError
from assay_shared.validation import validate
from assay_workers.plugins import options_model, signature_of


def checked[**Arguments, Result](
    function: Callable[Arguments, Result],
) -> Callable[Arguments, Result]:
    """An argument of the wrong type raises InputError before any work is done."""

    @wraps(function)
    def call(*args: Any, **kwargs: Any) -> Result:
        given = signature_of(function).bind(*args, **kwargs).arguments
        try:
            valid = validate(options_model(function, frozenset()), given)
        except SuiteError as error:
            raise InputError(f"{error.place[0]}: {error}") from None
        return function(**dict(valid))  # type: ignore[call-arg]

    return call
