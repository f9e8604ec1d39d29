"""Code that was written for another release of Python or of NumPy."""

from __future__ import annotations

from buildfix.diagnose.log.rules.rule import guess_rule, symptom_rule
from buildfix.frameworks._base import Symptom

OTHER_PYTHON, OTHER_LIBRARY = "python-version-mismatch", "library-version-mismatch"
CHANGE_PYTHON = "Use the Python that the package's README names, or take another release of it."
CHANGED_MODULES = "collections|configparser|fractions|functools|importlib|inspect|typing"
"""The standard modules that have lost or gained names which build scripts use."""

SYMPTOMS = (
    Symptom(
        "No module named",
        r"named '(?P<module>imp|numpy\.distutils)'",
        OTHER_PYTHON,
        "the code uses {module}, which is gone since Python 3.12.",
        "Use an earlier Python, or take a later release of the package.",
    ),
    Symptom("conflicts with this version of Python", "", OTHER_PYTHON),
)
GUESSES = (
    *(
        Symptom(
            trigger,
            pattern,
            OTHER_PYTHON,
            "the code uses {module}.{name}, which this Python does not have.",
            CHANGE_PYTHON,
        )
        for trigger, pattern in (
            (
                "has no attribute",
                rf"Error: module '(?P<module>{CHANGED_MODULES})' has no attribute '(?P<name>\w+)",
            ),
            ("cannot import name", rf"name '(?P<name>\w+)' from '(?P<module>{CHANGED_MODULES})'"),
        )
    ),
    *(
        Symptom(
            text, pattern, OTHER_PYTHON, "the code was written for another Python.", CHANGE_PYTHON
        )
        for text, pattern in (
            ("'type' object is not subscriptable", ""),
            ("for |: ", r"for \|: '(?:type|types\.GenericAlias)'"),
            ("Missing parentheses in call to", "SyntaxError"),
            ("async=", r"\n(?:[~^]+\n)?SyntaxError"),
        )
    ),
    Symptom(
        "locals()[",
        r"\n(?:[~^]+\n)?KeyError",
        OTHER_PYTHON,
        "the code expects exec to change a function's variables, which ended with Python 3.13.",
        CHANGE_PYTHON,
    ),
    Symptom(
        'setup.py", line',
        r"\d+\n(?:.*\n){1,3}SyntaxError",
        f"{OTHER_PYTHON} python-not-found",
        "the package's setup.py was written for another Python.",
        "Build with the Python that the package's README names.",
    ),
    Symptom(
        "module 'numpy' has no attribute",
        r"attribute '(?P<name>\w+)",
        OTHER_LIBRARY,
        "the code uses numpy.{name}, which this NumPy does not have.",
        "Install the NumPy that the code was written for, or take a later release of the package.",
    ),
    *(
        Symptom(
            text,
            "",
            OTHER_LIBRARY,
            "a compiled module was built for another release of NumPy.",
            "Build that module again, or install the NumPy that it was built for.",
        )
        for text in (
            *("compiled using NumPy", "binary incompatibility", "multiarray failed to import"),
            *("_ARRAY_API not found", "module compiled against A"),
        )
    ),
)

RULES = (*map(symptom_rule, SYMPTOMS), *map(guess_rule, GUESSES))
