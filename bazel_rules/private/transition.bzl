"""The configuration in which an op and all of its helpers are compiled."""

load(":private/plans.bzl", "last_standard")

_COPT = "//command_line_option:copt"
_CXXOPT = "//command_line_option:cxxopt"
_MODE = "//command_line_option:compilation_mode"

# An op that another op links starts again from the user's flags, so that it is built only once.
_END_OF_OURS = "-UBUILDFIX_END_OF_FLAGS"

def _users_own(flags):
    return flags[flags.index(_END_OF_OURS) + 1:] if _END_OF_OURS in flags else flags

def _transition_impl(settings, attr):
    copts, cxxopts = _users_own(settings[_COPT]), _users_own(settings[_CXXOPT])
    standard = attr.standard
    if last_standard(copts + cxxopts) not in [None] + attr.lower_standards:
        standard = []
    elif standard:
        cxxopts = [flag for flag in cxxopts if flag not in attr.lower_standards]
    optimization = attr.optimization if str(settings[_MODE]) == "fastbuild" else []

    # Ours come first, so the user's win.
    return {
        _COPT: optimization + attr.flags + [_END_OF_OURS] + copts,
        _CXXOPT: standard + [_END_OF_OURS] + cxxopts,
    }

to_framework = transition(
    implementation = _transition_impl,
    inputs = [_COPT, _CXXOPT, _MODE],
    outputs = [_COPT, _CXXOPT],
)

TRANSITION_ATTRS = {
    "flags": attr.string_list(),
    "lower_standards": attr.string_list(),
    "optimization": attr.string_list(),
    "standard": attr.string_list(),
    "_allowlist_function_transition": attr.label(
        default = "@bazel_tools//tools/allowlists/function_transition_allowlist",
    ),
}
