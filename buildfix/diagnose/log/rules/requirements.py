"""An exception by which one package says that another is absent, or of the wrong release.

Such wording fits packages without ops too, so it is read only if nothing in topics.py matches.
"""

from __future__ import annotations

import re

from buildfix.diagnose.log.rules.op_packages import EVERYDAY_MODULES
from buildfix.diagnose.log.rules.own_words import OWN_WORDS
from buildfix.diagnose.log.rules.rule import ParsedMessage

OTHER_LIBRARY, NOT_INSTALLED = "library-version-mismatch", "module-not-installed"
PYTHONS_OWN = re.compile(r"(?i)no module named|cannot import name|relative import")
"""Other rules read these, with the files of this machine."""
ASKS_FOR_RELEASE = re.compile(
    r"(?i)\bplease (?:up|down)grade"
    r"|(?:requires?|needs?|install) .{0,40}[<>=]= ?v?\d+\.\d|\d\.\d\S* is required"
    r"|(?:minimum|required|old(?:er)?|incompatible|unsupported) version of"
)
ASKS_FOR_PACKAGE = re.compile(
    r"(?i)(?:not|n't|be|sure .{1,40}(?:is|are)) (?:\w+ly )?installed"
    r"|(?:please|must|need to|pip) install(?! \[options)|requires the \S+ (?:library|package)"
    r"|(?:unable to|failed to|could not|cannot) import(?! \w+ from| \S*[/\\])"
)
SPEAKS_OF_PACKAGES = re.compile(
    rf"(?i)\b(?:pip|conda|package|library|install\w*|{'|'.join(sorted(EVERYDAY_MODULES))})\b"
    r"|\w[<>=]=\d+\."
)
"""Without one of these, the message may be about an argument, a file's format or a driver."""
LACKS_SOMETHING = re.compile(r"(?i)requir|\bneed|depends on|not (?:\w+ )?(?:found|find|load|avail)")


def unmet_requirement(text: str, is_import_error: bool) -> ParsedMessage | None:
    """`text` is the exception's message."""
    if PYTHONS_OWN.search(text):
        return None
    if ASKS_FOR_RELEASE.search(text) and (is_import_error or SPEAKS_OF_PACKAGES.search(text)):
        codes = [OTHER_LIBRARY, NOT_INSTALLED, "framework-version-mismatch"]
        message = "the code refuses the installed release of a package."
        fix = "Install the release that the message asks for."
    elif ASKS_FOR_PACKAGE.search(text) or (is_import_error and LACKS_SOMETHING.search(text)):
        codes = [NOT_INSTALLED, "extension-not-built", OTHER_LIBRARY]
        message = "a package that the code needs is not installed for this Python."
        fix = "Install the package that the message names, or import it to see its error."
    else:
        return None
    return ParsedMessage(OWN_WORDS, codes, message=message, fix=fix, is_guess=True)
