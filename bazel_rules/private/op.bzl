"""The target that bears an op's name."""

load("@buildfix//:cc.bzl", "cc")
load(":private/ask.bzl", "ASK_ATTRS", "check")
load(":private/link.bzl", "LinkedInfo")
load(":private/search_path.bzl", "declare_links")
load(":private/transition.bzl", "TRANSITION_ATTRS", "to_framework")
load(":private/usage.bzl", "OpInfo")

def _op_impl(ctx):
    target = ctx.attr.linked[0]
    linked = target[LinkedInfo]
    library = ctx.actions.declare_file(linked.library.basename)
    ctx.actions.symlink(output = library, target_file = linked.library)
    report = ctx.actions.declare_file(library.basename + ".buildfix.json")
    ctx.actions.symlink(output = report, target_file = linked.report)

    links = declare_links(ctx, "", ctx.label.name, linked.shared, linked.folders)
    runfiles = ctx.runfiles([library] + links + ctx.files.data)
    return [
        DefaultInfo(
            files = depset([library]),
            runfiles = runfiles.merge_all([each[DefaultInfo].default_runfiles for each in [target] + ctx.attr.data]),
        ),
        OutputGroupInfo(buildfix_report = depset([report])),
        target[OpInfo],
        target[cc.Info],
    ]

op = rule(
    implementation = _op_impl,
    attrs = TRANSITION_ATTRS | {
        "data": attr.label_list(allow_files = True),
        "linked": attr.label(cfg = to_framework),
    },
)

def _refused_op_impl(ctx):
    library = ctx.actions.declare_file(json.decode(ctx.attr.request)["file"])
    check(ctx, library)
    context = cc.common.create_compilation_context(headers = depset([library]))
    return [DefaultInfo(files = depset([library])), cc.Info(compilation_context = context)]

refused_op = rule(
    doc = "An op for which there is no plan. Building it says why; other targets are unharmed.",
    implementation = _refused_op_impl,
    attrs = ASK_ATTRS | {"request": attr.string()},
)
