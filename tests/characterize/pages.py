"""Reads a report as a browser would."""

from html.parser import HTMLParser


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.charted, self.texts = set(), [], set(), {}
        self.section = self.tag = None
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tag = tag
        self.tags.add(tag)
        self.links += [value for key, value in attributes if key in ("href", "src")]
        self.section = dict(attributes)["id"] if tag == "section" else self.section
        if tag == "svg":
            self.charted.add(self.section)

    def handle_data(self, data):
        for key in (self.section, f"<{self.tag}>"):
            self.texts.setdefault(key, []).append(data.strip())

    def text(self, key):
        return " ".join(self.texts[key])
