import re

from support import REPOSITORY, buildfix, torch_ops, torch_registration

from buildfix.diagnose import catalogue

RULES = REPOSITORY / "bazel_rules"
PAGES = [REPOSITORY / "README.md", *REPOSITORY.glob("docs/*.md")]


def test_every_code_is_documented_and_no_other():
    source = "".join(path.read_text() for path in REPOSITORY.glob("buildfix/**/*.py"))
    raised = set(re.findall(r'Finding\(\s*"([\w-]+)"', source))
    raised |= set(re.findall(r"error\[([\w-]+)", (RULES / "private/repository.bzl").read_text()))
    listed = re.findall(r"^\| \[`([\w-]+)`\]", (REPOSITORY / "docs/findings.md").read_text(), re.M)
    assert raised <= set(listed) == set(catalogue.codes())
    everywhere = source + (RULES / "private/repository.bzl").read_text()
    assert [code for code in listed if code not in everywhere] == []


def test_links_lead_somewhere():
    for page in PAGES:
        for link in re.findall(r"\]\(([^)#]+)", page.read_text()):
            assert (page.parent / link).exists(), f"{page.name}: {link}"


def test_readme_project_builds(env, project):
    lists = re.search(r"```cmake\n(.*?)```", PAGES[0].read_text(), re.S)[1]
    project.write({"CMakeLists.txt": lists, "rms_norm.cpp": torch_registration("readme")})
    buildfix("gen", "cmake", cwd=project.folder).ok()
    project.build(env("torch"), "-DFRAMEWORK_OP_WITH_CUDA=OFF").ok()
    assert torch_ops(env("torch"), project.out / "rms_norm.so") == {"readme"}
