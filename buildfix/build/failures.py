"""Findings for a configure or a build that failed."""

from __future__ import annotations

import re

from buildfix.build.project import Project, missing_source
from buildfix.build.tools import Outcome
from buildfix.errors import BuildfixError, InputError
from buildfix.model import Finding

USAGE_CODES = (
    "framework-ambiguous",
    "invalid-settings",
    "invalid-usage",
    "python-not-found",
    "unsupported-path",
)
EVIDENCE_LINES = 3


def configure_failure(outcome: Outcome, project: Project) -> BuildfixError:
    if reported := _reported(outcome):
        return reported
    text = "\n".join(outcome.lines)
    missing = re.search(r"at (.*):\d+ \(.*\n  Cannot find source file:\s+(.*)", text)
    if missing:
        return InputError(missing_source(project.source_dir / missing[2]))
    if re.search(r"could not find requested file:\s+.*FrameworkOp", text):
        fix = f"Run `buildfix gen cmake` in {project.folder}."
        return BuildfixError(Finding("build-failed", "the project lacks FrameworkOp.cmake.", fix))
    return _unexplained("CMake could not configure the project.", outcome)


def build_failure(outcome: Outcome, project: Project) -> BuildfixError:
    if any(finding.is_error for finding in outcome.findings) or any(
        line.startswith("CMake Error") for line in outcome.lines
    ):
        return configure_failure(outcome, project)
    return _compile_failure(outcome)


def bazel_failure(outcome: Outcome) -> BuildfixError:
    return _reported(outcome) or _compile_failure(outcome)


def _reported(outcome: Outcome) -> BuildfixError | None:
    if errors := [finding for finding in outcome.findings if finding.is_error]:
        return (InputError if errors[0].code in USAGE_CODES else BuildfixError)(*errors)
    return None


def _compile_failure(outcome: Outcome) -> BuildfixError:
    if any("Python.h" in line and "error" in line for line in outcome.lines):
        return BuildfixError(
            Finding(
                "python-headers-missing",
                "a source includes Python.h, but the interpreter has no C headers.",
                "Install them: apt install python3-dev, or dnf install python3-devel.",
            )
        )
    return _unexplained("the build failed.", outcome)


def _unexplained(message: str, outcome: Outcome) -> BuildfixError:
    errors = [line for line in outcome.lines if re.search(r"(?i)\berror:|^CMake Error", line)]
    fix = "Start with the first error in the output above."
    return BuildfixError(Finding("build-failed", message, fix, errors[:EVIDENCE_LINES]))
