"""Runs what the manual shows. A block's language says how:

console   commands after "$ ", run in doc/examples; what follows each must be its output
pfaff     a model that must start, or be an example file
c         must be an example file, which test_install.py builds and runs
"""

import os
import re
import subprocess

from harness import BUILD, EXAMPLES, TOP, Case, execute

PAGES = [TOP / "README.md", *sorted((TOP / "doc").rglob("*.md"))]
NUMBER = re.compile(r"-?\d+\.?\d*(?:e[-+]?\d+)?")


def blocks(language):
    found = [
        text
        for page in PAGES
        for text in re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    ]
    assert found, f"no {language} block"
    return found


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


class Manual(Case):
    def assert_same(self, shown, found):
        self.assertEqual(NUMBER.sub("#", shown).split(), NUMBER.sub("#", found).split(), found)
        for first, second in zip(NUMBER.findall(shown), NUMBER.findall(found)):
            self.assertAlmostEqual(float(first), float(second), delta=2e-5, msg=found)

    def test_commands_give_the_output_shown(self):
        environment = {**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}", "TMPDIR": str(self.scratch)}
        for text in blocks("console"):
            for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE):
                done = execute("sh", "-c", command, cwd=EXAMPLES, env=environment, stderr=subprocess.STDOUT)
                self.assert_same(shown, done.stdout)

    def test_models_run(self):
        for text in blocks("pfaff"):
            self.succeed(BUILD / "pfaff", "run", "-", input=text)

    def test_programs_are_the_example_files(self):
        for text in blocks("c"):
            self.assertIn(text, [path.read_text() for path in EXAMPLES.glob("*.c")])

    def test_every_example_is_listed_and_runs(self):
        gallery = (TOP / "doc/examples.md").read_text()
        for model in EXAMPLES.glob("*.pfaff"):
            self.assertIn(f"(examples/{model.name})", gallery)
            options = re.findall(r"--method .*", model.read_text())
            self.succeed(BUILD / "pfaff", "run", model, "--every", "0.1", *" ".join(options).split())

    def test_links_lead_somewhere(self):
        for page in PAGES:
            text = re.sub(r"`[^`]*`", "", page.read_text())
            for target, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", text):
                file = page.parent / target if target else page
                self.assertTrue(file.exists(), f"{page}: {target}")
                self.assertTrue(not anchor or anchor in anchors(file), f"{page}: {target}#{anchor}")
