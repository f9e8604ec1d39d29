"""The repository @buildfix, for MODULE.bazel and for WORKSPACE."""

load(":private/repository.bzl", "declare_repositories")

buildfix_repositories = declare_repositories

def _buildfix_impl(_module_ctx):
    declare_repositories()

buildfix = module_extension(implementation = _buildfix_impl)
