"""Parses a report, so that tests can ask for its text, tables and pictures."""

import base64
from html.parser import HTMLParser
from xml.etree import ElementTree

NASTY = "<script>$_a^{$ & 李"


class Page(HTMLParser):
    """A parsed page. Parsing fails if the page loads anything from outside, or has a script."""

    def __init__(self, path):
        super().__init__()
        self.text, self.rows, self.pictures, self._in_row = "", [], [], False
        self.tables, self.svgs, self._in_key = [], {}, False  # a picture's text includes its key
        self.feed(path.read_text("utf-8"))
        self.text = " ".join(self.text.split())
        self.rows = [[" ".join(cell.split()) for cell in row] for row in self.rows]

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        assert tag not in ("script", "link", "iframe", "object")
        assert attributes.get("href", "#").startswith("#")
        self._in_key |= attributes.get("class") == "key"
        if tag == "img":
            kind, content = attributes["src"].split(",")
            assert kind == "data:image/svg+xml;base64"
            drawn = ElementTree.fromstring(base64.b64decode(content))
            assert not [each for each in drawn.iter() if each.tag.endswith("script")]
            self.pictures.append((attributes["alt"], " ".join(drawn.itertext())))
            self.svgs.setdefault(attributes["alt"], []).append(base64.b64decode(content).decode())
        elif tag == "table":
            self.tables.append([])
        elif tag == "tr":
            self.rows.append([])
            self.tables[-1].append(len(self.rows) - 1)
        elif tag in ("td", "th"):
            self.rows[-1].append("")
            self._in_row = True

    def handle_endtag(self, tag):
        self._in_row &= tag != "tr"
        self._in_key &= tag != "figure"

    def handle_data(self, data):
        self.text += data
        if self._in_key:
            self.pictures[-1] = (self.pictures[-1][0], f"{self.pictures[-1][1]} {data}")
        if self._in_row:
            self.rows[-1][-1] += data

    def row(self, heading):
        """Returns the other cells of the first row whose first cell is `heading`."""
        return next(row[1:] for row in self.rows if row[:1] == [heading])

    def table(self, *headings):
        """Returns the first table with these headings, as {a row's first cell: {heading: cell}}."""
        tables = ([self.rows[number] for number in table] for table in self.tables)
        head, *body = next(rows for rows in tables if set(headings) <= set(rows[0]))
        return {row[0]: dict(zip(head, row, strict=True)) for row in body}
