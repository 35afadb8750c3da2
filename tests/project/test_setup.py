"""pyproject.toml declares exactly what is imported, and CI lets no test be skipped."""

import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions

from tests.project.test_layering import LAYERS, found_in
from tests.support.paths import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
EXTRAS = PROJECT["optional-dependencies"]


def names(requirements):
    return {re.match(r"[\w.-]+", text)[0].lower().replace("_", "-") for text in requirements}


def imported(*folders):
    own = {
        "lemmata",
        "tests",
        *sys.stdlib_module_names,
        *(path.stem for f in folders for path in (ROOT / f).glob("*.py")),
    }
    modules, providers = {name.partition(".")[0] for _, name in found_in(*folders)} - own, packages_distributions()
    return names(providers.get(module, [module])[0] for module in modules)


def test_the_dependencies_are_what_the_source_imports():
    # Only pytest itself loads the plugin.
    assert imported(*LAYERS) - {"pytest"} == names([*PROJECT["dependencies"], *EXTRAS["cluster"]])


def test_the_extras_cover_the_tests_and_the_benchmarks():
    assert imported("tests") <= names([*PROJECT["dependencies"], *EXTRAS["dev"]])
    assert imported("benchmarks") - names(PROJECT["dependencies"]) == names(EXTRAS["bench"])


def test_ci_fails_on_a_skipped_test(tmp_path):
    for inside, status in (("", 0), ('<skipped type="pytest.skip" message="it needs Chromium"/>', 1)):
        (path := tmp_path / "outcomes.xml").write_text(f'<testsuite><testcase name="t">{inside}</testcase></testsuite>')
        run = subprocess.run([sys.executable, ROOT / ".ci/no_skips.py", path], capture_output=True, encoding="utf-8")
        assert (run.returncode, "it needs Chromium" in run.stderr) == (status, bool(status))
