"""Small projects in the layouts that people use, each with one test that is then changed."""

import json
from dataclasses import dataclass, field

# Each changed test proves that it ran by creating the file that $RAN names.
PYTEST = "import os\n\ndef test_it():\n    open(os.environ['RAN'], 'w').close()\n"
DJANGO = """import os, unittest

class It(unittest.TestCase):
    def test_it(self):
        open(os.environ['RAN'], 'w').close()
"""
TOUCH = "() => { require('fs').writeFileSync(process.env.RAN, ''); }"
JEST = f"test('it', {TOUCH});\n"
MOCHA = f"it('runs', {TOUCH});\n"
NODE = f"require('node:test')('it', {TOUCH});\n"
VITEST = f"import {{ test }} from 'vitest';\n{JEST}"
PLAYWRIGHT = f"const {{ test }} = require('@playwright/test');\n{JEST}"
RUST = '#[test]\nfn it() { std::fs::write(std::env::var("RAN").unwrap(), "").unwrap(); }\n'
GO = """package a

import ("os"; "testing")

func TestIt(t *testing.T) { os.WriteFile(os.Getenv("RAN"), nil, 0o600) }
"""
JAVA = """public class %s {
    @org.junit.Test public void it() throws Exception {
        new java.io.File(System.getenv("RAN")).createNewFile();
    }
}
"""
MANAGE = """import sys
from django.conf import settings
from django.core.management import execute_from_command_line
settings.configure()
execute_from_command_line(sys.argv)
"""
PAGE = "app/(shop)/[id]/page.test.js"


@dataclass
class Case:
    name: str
    test: str
    text: str
    files: dict[str, str] = field(default_factory=dict)
    # The values of `commands.test` to try. An empty one leaves it unset.
    commands: tuple[str, ...] = ("",)


def package(script: str = "", **members: object) -> str:
    scripts = {"test": script} if script else {}
    return json.dumps({"scripts": scripts, **members})


def crate(name: str, more: str = "") -> str:
    return f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "2021"\n{more}'


def go_module(name: str) -> str:
    return f"module example.com/{name}\n\ngo 1.18\n"


def pom(name: str, more: str = "") -> str:
    """A build that needs only the plugins and the JUnit that Debian packages."""
    plugins = {"resources": "3.3.0", "compiler": "3.10.1", "surefire": "2.22.3"}
    pinned = "".join(
        f"<plugin><artifactId>maven-{plugin}-plugin</artifactId><version>{version}</version></plugin>"
        for plugin, version in plugins.items()
    )
    return f"""<project><modelVersion>4.0.0</modelVersion>
<groupId>shop</groupId><artifactId>{name}</artifactId><version>1</version>{more}
<properties><maven.compiler.release>8</maven.compiler.release></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId>
<version>4.x</version></dependency></dependencies>
<build><plugins>{pinned}</plugins></build></project>"""


def python_cases() -> list[Case]:
    covered = {
        "app.py": "def unused():\n    return 1\n",
        "pytest.ini": "[pytest]\naddopts =\n    --cov=.\n    --cov-fail-under=100\n",
    }
    backend = {"backend/pyproject.toml": "[project]\nname = 'b'\n", "backend/app.py": ""}
    options = ("", "pytest -q --cov", "python3 -m pytest -q tests --tb short", "npm test")
    return [
        Case("options", "tests/test_a.py", PYTEST, commands=options),
        Case("least coverage", "tests/test_a.py", PYTEST, covered, ("", "pytest")),
        Case(
            "subfolder",
            "backend/tests/test_a.py",
            f"import app\n{PYTEST}",
            backend,
            ("", "cd backend && python3 -m pytest", "(cd backend && python3 -m pytest)"),
        ),
        Case("outside the folder", "tools/test_a.py", PYTEST, backend, ("cd backend && pytest",)),
        Case("brackets", "tests/[id]/test_a.py", PYTEST, commands=("", "pytest")),
        Case("quotes", "tests/it's $HOME é/test_a b.py", PYTEST, commands=("pytest",)),
        Case("hyphen", "-a_test.py", PYTEST, commands=("pytest",)),
        Case("at sign", "@a/test_a.py", PYTEST, commands=("pytest",)),
        Case(
            "django",
            "shop/cart/tests.py",
            DJANGO,
            {"shop/manage.py": MANAGE, "shop/cart/__init__.py": ""},
        ),
    ]


def javascript_cases() -> list[Case]:
    threshold = {"collectCoverageFrom": ["*.js"], "coverageThreshold": {"global": {"lines": 100}}}
    covered = {"package.json": package("jest --coverage", jest=threshold), "a.js": "a();\n"}
    nested = {"package.json": package("jest --testPathIgnorePatterns web")}
    own_config = {
        **nested,
        "web/package.json": package(),
        "web/jest.config.js": "module.exports = { globals: { HERE: 1 } };\n",
    }
    hoisted = {
        "package.json": package("jest", workspaces=["packages/*"]),
        "packages/a/package.json": package(name="a"),
    }
    browser = {"package.json": package("vitest"), "playwright.config.js": "module.exports = {};\n"}
    jest = ("", "npm run test", "npx jest --ci --reporters default")
    return [
        Case("jest", PAGE, JEST, {"package.json": package("jest")}, jest),
        Case("jest threshold", "a.test.js", JEST, covered, ("", "npx jest --coverage")),
        Case("jest member", "web/a+b.test.js", f"HERE;\n{JEST}", own_config, ("", "npm test")),
        Case("jest hoisted", "packages/a/__tests__/deep/a.js", JEST, hoisted),
        Case("vitest", PAGE, VITEST, {"package.json": package("vitest")}, ("", "npm test")),
        Case("vitest option", PAGE, VITEST, {"package.json": package("vitest run --silent")}),
        Case(
            "vitest subfolder",
            "web/src/a b.test.ts",
            VITEST,
            {**nested, "web/package.json": package("vitest --run")},
            ("", "npm test", "cd web && npx vitest run --silent", "pytest"),
        ),
        Case("mocha", f"test/{PAGE}", MOCHA, {"package.json": package("mocha --recursive")}),
        Case("node", PAGE, NODE, {"package.json": package("node --test")}),
        Case("node alone", "lib/a.test.js", NODE),
        Case("playwright", "e2e/(a)/b.spec.js", PLAYWRIGHT, browser, ("", "npm test")),
    ]


def cargo_cases() -> list[Case]:
    def members(folder: str, top: str) -> dict[str, str]:
        files = {"Cargo.toml": top, "src/lib.rs": "", "x/src/lib.rs": ""}
        files["x/Cargo.toml"] = crate("x")
        return {folder + path: text for path, text in files.items()}

    def alone(more: str) -> dict[str, str]:
        return {"Cargo.toml": crate("a", more), "src/lib.rs": ""}

    workspace = crate("top", '[workspace]\nmembers = ["x"]\n')
    gated = '[features]\nfs = []\n[[test]]\nname = "disk"\npath = "tests/io.rs"\n'
    usual = ("", "cargo test", "cargo test --workspace --offline")
    return [
        Case("member", "x/tests/io.rs", RUST, members("", workspace), usual),
        Case("subfolder", "my rs/x/src/lib.rs", RUST, members("my rs/", workspace)),
        Case("root", "tests/io.rs", RUST, members("", workspace + 'default-members = ["x"]\n')),
        Case("module", "tests/all/io.rs", RUST, {**alone(""), "tests/all/main.rs": "mod io;\n"}),
        Case("features", "tests/io.rs", RUST, alone(gated + 'required-features = ["fs"]\n')),
        Case("cfg", "tests/io.rs", f'#![cfg(feature = "fs")]\n{RUST}', alone(gated)),
    ]


def go_cases() -> list[Case]:
    one = {"go.mod": go_module("a")}
    nested = {**one, "a.go": "package a\n", "my tool/go.mod": go_module("tool")}
    usual = ("", "go test ./...", "go test -count 1 -v ./...")
    return [
        Case("root", "a_test.go", GO, one),
        Case("nested module", "my tool/db/a_test.go", GO, nested, usual),
        Case("tags", "db/a_test.go", f"//go:build integration && !windows\n\n{GO}", one, usual),
    ]


def maven_cases() -> list[Case]:
    listed = (
        "<packaging>pom</packaging><modules><module>core</module><module>web</module></modules>"
    )
    uses_core = "<dependency><groupId>shop</groupId><artifactId>core</artifactId>"
    uses_core += "<version>1</version></dependency></dependencies>"
    modules = {
        "java/pom.xml": pom("top", listed),
        "java/core/pom.xml": pom("core"),
        "java/core/src/main/java/Core.java": "public class Core {}\n",
        "java/web/pom.xml": pom("web").replace("</dependencies>", uses_core),
    }
    unlisted = {"pom.xml": pom("top"), "demo/pom.xml": pom("demo")}
    cart = JAVA % "CartTest"
    return [
        Case("prefix", "src/test/java/TestCart.java", JAVA % "TestCart", {"pom.xml": pom("a")}),
        Case(
            "module",
            "java/web/src/test/java/CartTest.java",
            f"{cart}class Uses extends Core {{}}\n",
            modules,
            ("", "cd java && mvn -q test"),
        ),
        Case("unlisted", "demo/src/test/java/CartTest.java", cart, unlisted, ("mvn test",)),
    ]


CASES = {
    "python": python_cases(),
    "javascript": javascript_cases(),
    "cargo": cargo_cases(),
    "go": go_cases(),
    "maven": maven_cases(),
}
