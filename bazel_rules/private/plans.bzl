"""Looking up the flags that buildfix has decided."""

load("@buildfix//:plans.bzl", "NAMES", "PLANS")

def find_plan(framework):
    """The plan of this framework, or None if it cannot be used here."""
    return PLANS.get(NAMES.get((framework or "").strip().lower()))

def framework_copts(framework = None):
    """The `copts` of a target that includes a framework's headers and is built outside an op."""
    plan = find_plan(framework)
    return plan["library_copts"] if plan else []

def framework_op_with_cuda(framework = None):
    """Whether the `cuda_srcs` of this framework's ops are compiled."""
    plan = find_plan(framework)
    return bool(plan and plan["is_cuda_on"])

def without(flags, patterns):
    """The flags that match none of the patterns, in which * stands for anything."""
    return [flag for flag in flags if not _is_omitted(flag, patterns)]

def _is_omitted(flag, patterns):
    bare = flag.removeprefix("-Xcompiler=")
    spellings = [bare, bare.partition("=")[0], bare.removeprefix("-D").partition("=")[0]]
    return any([_matches(each, pattern) for each in spellings for pattern in patterns])

def _matches(text, pattern):
    parts = pattern.split("*")
    if len(parts) == 1 or not text.startswith(parts[0]):
        return text == pattern
    position = len(parts[0])
    for part in parts[1:-1]:
        position = text.find(part, position)
        if position < 0:
            return False
        position += len(part)
    return text[position:].endswith(parts[-1])

def last_standard(flags):
    """The `-std` flag for C++ that the compiler will obey, or None."""
    standards = [flag for flag in flags if flag.startswith(("-std=c++", "-std=gnu++"))]
    return standards[-1] if standards else None
