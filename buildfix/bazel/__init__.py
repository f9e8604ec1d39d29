"""Answering the rules in `bazel_rules/`."""
