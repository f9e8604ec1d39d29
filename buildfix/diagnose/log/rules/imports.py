"""Python's messages about a compiled module that is absent, or that does not fit its caller."""

from __future__ import annotations

import re
import sys
from dataclasses import replace

from buildfix import frameworks
from buildfix.diagnose.log.reader import LogLine
from buildfix.diagnose.log.rules.module_names import (
    KERNEL_WORDS,
    OP_NAME,
    VENDORED_MODULE,
    is_companion,
    is_compiled,
    is_op_function,
    is_part_of,
    suggests_op,
)
from buildfix.diagnose.log.rules.op_packages import EVERYDAY_MODULES, is_op_package
from buildfix.diagnose.log.rules.rule import ParsedMessage, Rule, guess_rule, rule
from buildfix.diagnose.log.tracebacks import frames, last_frame, last_statement, traceback_of
from buildfix.frameworks._base import Symptom

NOT_BUILT, WRAPPER = "extension-not-built", "wrapper-version-mismatch"
CPU_ONLY, VERSION = "gpu-code-missing", "framework-version-mismatch"
NOT_INSTALLED = "module-not-installed"
TAKE_RELEASE = (
    "Unless the name is misspelt, install the release or the fork that the project names."
)
JIT_LOADER = re.compile(r"_import_module_from_library|Loading extension module")
MODULE = r"""['"]?(?P<module>[\w.]+)['"]?"""
OTHER_SIGNATURE = ("unexpected keyword", " positional argument", "values to unpack")
NO_ATTRIBUTE = re.compile(rf"module {MODULE} has no attribute '?(?P<name>\w+)")
NO_NAME = re.compile(
    r"import name ['\"]?(?P<name>\w+)['\"]?(?: from (?:partially initialized module )?"
    r"'(?P<package>[\w.]+)'(?: \(most likely[^)]*\))?(?: \((?P<place>[^)]*)\))?)?"
)


def _no_module(line: LogLine) -> ParsedMessage | None:
    if not (match := re.search(f"[Nn]o module named ?{MODULE}", line.text)):
        return None
    if JIT_LOADER.search(line.before(1500)):
        return ParsedMessage("jit", [NOT_BUILT], match["module"])
    top, _, inner = match["module"].partition(".")
    if inner and _is_framework(top):
        if "not a package" in line.text:
            return None
        # Python takes any folder with the framework's name for a package, even an empty one.
        codes = ["removed-api", VERSION, *["framework-not-found"] * ("." not in inner)]
        return replace(_gone_from_framework(match["module"]), codes=codes)
    if f"'{top}' is not a package" in line.text and top not in sys.stdlib_module_names:
        message = f"the {top} that Python found is a single module, and not the package."
        fix = "Rename any file of that name beside the script, and install the package."
        codes = ["source-tree-shadows-package", NOT_INSTALLED]
        return ParsedMessage("plain", codes, message=message, fix=fix, is_guess=True)
    importer = last_frame(line)
    # An installed package may have a folder with such a name too, but has no submodules.
    is_vendored = VENDORED_MODULE.search(match["module"]) and "-packages/" not in importer
    if is_vendored and not is_compiled(match["module"]):
        message = f"{match['module']} is in a submodule that was never fetched."
        codes = ["submodule-missing", NOT_BUILT]
        return ParsedMessage("plain", codes, message=message, is_guess=True)
    # The message ends at the first part that is missing, but the statement has the whole name.
    stated = re.search(rf"\b{re.escape(match['module'])}[\w.]+", last_statement(line))
    names = [match["module"], stated[0]] if stated else [match["module"]]
    is_named = any(is_compiled(each) or suggests_op(each) for each in names)
    # Python 2 puts no quotes around the name, and gives all of it from the first missing part on.
    is_python_2 = "'" not in line.text
    lacks_whole_package = not inner or (is_python_2 and not is_named)
    if is_op_package(top) and lacks_whole_package:
        # A program that only prints this goes on without the package.
        return replace(_absent_package(top), is_remark="Error" not in line.text)
    # A build makes a package's compiled part, and often the file with its version.
    is_named = is_named or (is_op_package(top) and inner in ("version", "backend"))
    if is_op_package(top) and not (is_named or is_part_of(top, importer)):
        return _other_release(match["module"])
    if is_named or is_companion(top, importer) or (inner and is_part_of(top, importer)):
        return ParsedMessage("module", subject=match["module"], is_guess=True)
    # Only the package's files can show that a module with a plain name is a compiled one.
    return ParsedMessage("module", subject=match["module"], is_guess=True, needs_proof=True)


def _absent_package(name: str) -> ParsedMessage:
    if name in EVERYDAY_MODULES:
        codes, message = [NOT_INSTALLED, NOT_BUILT], f"{name} is not installed for this Python."
        fix = f"Run: python -m pip install {name}"
        return ParsedMessage("plain", codes, message=message, fix=fix, is_guess=True)
    message = f"{name} is not installed for this Python, perhaps since its build failed."
    fix = "Install it with `buildfix install`, from the sources that the project names."
    codes = [NOT_BUILT, NOT_INSTALLED]
    return ParsedMessage("plain", codes, message=message, fix=fix, is_guess=True)


def _is_framework(module: str) -> bool:
    top = module.partition(".")[0]
    return any(top in (each.name, *each.python_packages) for each in frameworks.known().values())


def _gone_from_framework(name: str) -> ParsedMessage:
    message = f"the code uses {name}, which this release of the framework does not have."
    # The name may be from a later release as well as from an earlier one.
    return ParsedMessage("plain", [VERSION, "removed-api"], message=message, is_guess=True)


def _other_release(name: str) -> ParsedMessage:
    message = f"the code uses {name}, which the installed release of that package does not have."
    codes = ["library-version-mismatch", WRAPPER, NOT_BUILT]
    return ParsedMessage("plain", codes, message=message, fix=TAKE_RELEASE, is_guess=True)


def _failed_from_import(line: LogLine) -> ParsedMessage | None:
    if not (match := NO_NAME.search(line.text)):
        return None
    # Before Python 3.7 the message names no package, but the quoted statement does.
    statement = last_statement(line)
    stated = re.match(r"from (\w[\w.]*) import ", statement)
    package = match["package"] or (stated[1] if stated else "")
    parsed = _no_name(match["name"], package, match["place"] or "")
    top, _, inner = package.partition(".")
    importer = last_frame(line)
    blames_wrapper = WRAPPER in parsed.codes[:1] and inner and importer
    # An installed package of ops whose import has finished has loaded its compiled part.
    is_installed = is_op_package(top) and "-packages" in (match["place"] or "")
    is_built = is_installed and "partially" not in line.text
    lacks_public_name = is_built and not match["name"].startswith("_")
    # Code outside the package is not its wrapper, so that code expects another release of it.
    if (blames_wrapper or lacks_public_name) and not is_part_of(top, importer):
        return _other_release(f"{package}.{match['name']}")
    # `from . import NAME` nearly always names a submodule.
    is_submodule = re.match(r"from \.+ import ", statement) and parsed.kind == "module"
    return replace(parsed, needs_proof=False) if is_submodule else parsed


def _no_name(name: str, package: str, place: str) -> ParsedMessage:
    module, file = f"{package}.{name}".lstrip("."), place if "/" in place else ""
    if _is_framework(package):
        return _gone_from_framework(module)
    if is_compiled(module) or re.fullmatch(r"lib\w+", name):
        # A package may catch this error and start a build, whose own error then says more.
        return ParsedMessage("module", subject=module, file=file, is_guess=True)
    if place == "unknown location":
        message = f"Python took a folder with no __init__.py for the package {package}."
        codes = ["source-tree-shadows-package", NOT_BUILT]
        if is_compiled(package):  # Such a folder is where a build puts its modules.
            codes.reverse()
        return ParsedMessage("plain", codes, message=message, is_guess=True)
    if package and (is_compiled(package) or file.endswith(".so")):
        return _no_function(package, name)
    # A name in small letters alone is more likely a submodule than a class or a function.
    is_definition = re.search(r"[A-Z]|_\w+_", name)
    is_installed = "-packages" in place
    has_no_submodules = is_installed and not re.search(r"init_*\.py$", place)
    if has_no_submodules or (is_definition and (is_op_package(package) or is_installed)):
        return _other_release(module)
    is_plain = not suggests_op(module)
    return ParsedMessage("module", subject=module, file=file, is_guess=True, needs_proof=is_plain)


def _no_function(module: str, name: str) -> ParsedMessage:
    message = f"the compiled module {module} has no {name}, which the Python code calls."
    # Many a build leaves out the functions for the GPU if it finds no toolkit.
    is_for_gpu = re.search("(?i)cuda|gpu", name)
    codes = [CPU_ONLY, WRAPPER, "cuda-not-found"] if is_for_gpu else [WRAPPER, NOT_BUILT, CPU_ONLY]
    if name in ("forward", "backward"):  # Every release has these.
        message = f"Python took the folder of {module}'s sources for the compiled module."
        codes = [NOT_BUILT, "source-tree-shadows-package", WRAPPER]
    return ParsedMessage("plain", codes, message=message)


def _no_attribute(line: LogLine) -> ParsedMessage | None:
    if not (match := NO_ATTRIBUTE.search(line.text)):
        return None
    module, name = match["module"], match["name"]
    if _is_framework(module):
        return _gone_from_framework(f"{module}.{name}")
    if is_compiled(module):
        return _no_function(module, name)
    is_op = OP_NAME.search(name) or KERNEL_WORDS.search(module)
    if is_op:
        return replace(_no_function(module, name), is_guess=True)
    # In the reader's own code, such a name is more likely a typo.
    users = [each for each in frames(line) if not is_part_of(module.partition(".")[0], each)]
    is_published = "-packages/" in "".join(users[-1:]) and module not in sys.stdlib_module_names
    if not (is_op_package(module) or is_published):
        return None
    parsed = _other_release(f"{module}.{name}")
    # Python takes a folder of sources for an empty module.
    return replace(parsed, codes=[*parsed.codes[:2], "source-tree-shadows-package"])


def _no_attribute_of_class(module: str, name: str) -> ParsedMessage | None:
    """A class from pybind11 has its module in its name."""
    if _is_framework(module) or not any(map(is_compiled, module.split("."))):
        return None
    message = f"a class of the compiled module {module} has no {name}, which the Python code uses."
    codes = [WRAPPER, "library-version-mismatch"]
    return ParsedMessage("plain", codes, message=message, is_guess=True)


def _changed_builder(line: LogLine) -> ParsedMessage | None:
    """The private functions of the frameworks' builders take other arguments in each release."""
    called = re.match(r"TypeError: (_\w+)\(\) ", line.text)
    if not called:
        return None
    # A package may also replace such a function with a copy from another release.
    is_called = re.search(rf"cpp_extension\.{called[1]}\(", last_statement(line))
    if not (is_called or called[1].startswith("_write_ninja_file")):
        return None
    message = f"the code calls the builder's {called[1]} with the arguments of another release."
    return ParsedMessage("plain", [VERSION, "removed-api"], message=message, is_guess=True)


def _other_arguments(line: LogLine) -> ParsedMessage | None:
    """The forks of an op keep its package's name, and each has arguments of its own."""
    called = re.findall(r"(?<![\w.])([\w.]+)\(", traceback_of(line)[-600:] + line.text)
    if not (line.text.startswith(("TypeError", "ValueError")) and any(map(is_op_function, called))):
        return None
    message = "the Python code expects other arguments or results than the installed op has."
    return ParsedMessage("plain", [WRAPPER], message=message, is_guess=True)


GUESSES = (
    Symptom(
        "incompatible function arguments",
        r"\b(?P<function>\w+)\(\): incompatible",
        WRAPPER,
        "the Python code calls {function} with other arguments than the compiled op takes.",
    ),
    Symptom(
        "is used but incompatible",
        "Error: ",
        f"library-version-mismatch {WRAPPER}",
        "one package refuses the installed release of another.",
        "Install a release in the range that the message names.",
    ),
    # Python 2 does not name the module.
    Symptom(
        "'module' object has no",
        r"attribute '(?P<function>(?:cuda|gpu)_\w+|\w+_(?:cuda|gpu))'",
        f"{CPU_ONLY} {WRAPPER} cuda-not-found",
        "the compiled module has no {function}, which the Python code calls.",
    ),
    Symptom("argument(s) but received", "Declaration: ", WRAPPER),
    Symptom("is missing value for argument", "Declaration: ", WRAPPER),
)


RULES = (
    Rule("o module named", _no_module),
    Rule("annot import name", _failed_from_import),
    Rule("has no attribute", _no_attribute),
    rule(
        "object has no attribute",
        r"'(?P<module>[\w.-]+)\.\w+' object has no attribute '(?P<name>\w+)",
        _no_attribute_of_class,
    ),
    rule(" miss in module ", rf"\b(?P<name>\w+) miss in module {MODULE}", _no_function),
    *(Rule(each, _changed_builder) for each in OTHER_SIGNATURE),
    *(Rule(each, _other_arguments) for each in OTHER_SIGNATURE),
    *map(guess_rule, GUESSES),
)
