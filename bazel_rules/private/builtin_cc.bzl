"""Stands in for cc.bzl with the old rules_cc that Bazel 6 and 7 bring, which has no providers."""

load("@bazel_tools//tools/cpp:toolchain_utils.bzl", "find_cpp_toolchain", "use_cpp_toolchain")
load("@rules_cc//cc:defs.bzl", "cc_library")

cc = struct(
    Info = CcInfo,  # buildifier: disable=native-cc-info
    common = cc_common,  # buildifier: disable=native-cc-common
    find_toolchain = find_cpp_toolchain,
    library = cc_library,
    use_toolchain = use_cpp_toolchain,
)
