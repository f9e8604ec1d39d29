"""Code that was written for another release of Python or of NumPy."""

from __future__ import annotations

from buildfix.diagnose.log.rules.rule import guess_rule, symptom_rule
from buildfix.frameworks._base import Symptom

OTHER_PYTHON, OTHER_LIBRARY = "python-version-mismatch", "library-version-mismatch"
CHANGE_PYTHON = "Use the Python that the package's README names, or take another release of it."
# Any other name that a module lacks is more likely a typo.
CHANGED_NAMES = {
    "collections": "(?:Mutable)?(?:Mapping|Sequence|Set)|Iterable|Iterator|Callable|Sized",
    "configparser": "SafeConfigParser",
    "fractions": "gcd",
    "functools": "cache|cached_property",
    "inspect": "getargspec",
    "typing": "Annotated|Literal|OrderedDict|ParamSpec|Protocol|Self|TypeAlias",
}
GONE_FROM_NUMPY = r"(?:bool|complex|float|int|long|object|str|string|unicode)_?|Inf|NaN|product"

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
            f"'{module}'",
            rf"Error: (?=.*'{module}').*(?:attribute|import name) '(?P<name>{names})'",
            OTHER_PYTHON,
            f"the code uses {module}.{{name}}, which this Python does not have.",
            CHANGE_PYTHON,
        )
        for module, names in CHANGED_NAMES.items()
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
        r"\n(?:[~^]+\n)?KeyError: '__version__'",
        OTHER_PYTHON,
        "the code expects exec to change a function's variables, which ended with Python 3.13.",
        CHANGE_PYTHON,
    ),
    Symptom(
        'setup.py", line',
        r"\d+\n(?:.*\n){1,3}SyntaxError(?!.*(?:Perhaps|never closed|unmatched|unterminated))",
        f"{OTHER_PYTHON} python-not-found",
        "the package's setup.py was written for another Python.",
        "Build with the Python that the package's README names.",
    ),
    Symptom(
        '.py", line',
        r'-packages/[^"]+", line \d+\n(?:.*\n){0,2}.*SyntaxError',
        OTHER_PYTHON,
        "an installed package was written for another Python.",
        CHANGE_PYTHON,
    ),
    Symptom(
        "module 'numpy' has no attribute",
        rf"attribute '(?P<name>{GONE_FROM_NUMPY})'",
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
