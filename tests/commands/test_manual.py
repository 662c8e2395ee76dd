"""The manual's links lead somewhere, as do the program's own pointers to it."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(page, link):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchor in anchors(target))


def test_every_link_leads_to_a_file_and_a_heading():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\((?!http)(.+?)\)", page.read_text())]
    assert links and [(page.name, link) for page, link in links if not leads_somewhere(page, link)] == []


def test_every_page_that_the_program_names_exists():
    sources = [path for marker in ROOT.glob("*/__init__.py") for path in marker.parent.rglob("*.py")]
    named = {name for path in sources for name in re.findall(r"docs/\w+\.md", path.read_text())}
    assert named and [name for name in named if not (ROOT / name).exists()] == []
