"""Reads report.html as a browser without script would, and builds models for its tests."""

from html.parser import HTMLParser

from harness import Graph

VOID_TAGS = {"meta"}
HOSTILE_NAMES = [
    b"</script><script>hacked = 1</script>",
    b"<!--<script>",
    b'"><img src=x onerror="hacked = 1">',
    b"it's \\N\\ &lt;b&gt; \xe5\xb1\x82",
    b"<b>/__proto__/bad \xff\xc0 bytes",
]


class Element:
    def __init__(self, tag, attributes, parent):
        self.tag, self.attributes, self.parent, self.parts = tag, attributes, parent, []

    @property
    def children(self):
        return [part for part in self.parts if isinstance(part, Element)]

    @property
    def text(self):
        return "".join(part if isinstance(part, str) else part.text for part in self.parts)

    def has_class(self, name):
        return name in (self.attributes.get("class") or "").split()

    def all(self, tag=None):
        for child in self.children:
            if tag in (None, child.tag):
                yield child
            yield from child.all(tag)


class Row:
    def __init__(self, line, inner=None):
        first, *figures = line.children
        self.note = "".join(note.text for note in first.all("small"))
        self.label = first.text.removesuffix(self.note)
        self.figures = [figure.text for figure in figures]
        self.count = int(self.figures[0]) if self.figures and self.figures[0].isdigit() else None
        self.rows = rows_of(inner) if inner else []

    def __getitem__(self, label):
        return by_label(self.rows)[label]

    def leaves(self):
        return [leaf for row in self.rows for leaf in row.leaves()] or [self]


def rows_of(element):
    rows = []
    for child in element.children:
        if child.has_class("row"):
            rows += [] if child.has_class("head") else [Row(child)]
        elif child.tag == "details" and not child.has_class("more"):
            rows.append(Row(*child.children))
        else:
            rows += rows_of(child)
    return rows


def by_label(rows):
    return {row.label: row for row in rows}


class Page(HTMLParser):
    def __init__(self, folder):
        super().__init__()
        self.root = self.current = Element("", {}, None)
        self.feed((folder / "report.html").read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.current.parts.append(element := Element(tag, dict(attrs), self.current))
        if tag not in VOID_TAGS:
            self.current = element

    def handle_endtag(self, tag):
        assert tag == self.current.tag
        self.current = self.current.parent

    def handle_data(self, data):
        self.current.parts.append(data)

    def section(self, title):
        return next(h2.parent for h2 in self.root.all("h2") if h2.text.startswith(title))

    def table(self, title):
        return rows_of(self.section(title))

    def advice(self):
        """The command of each, by its title."""
        items = self.section("What would gain most").all("li")
        return {li.children[0].text: "".join(c.text for c in li.all("code")) for li in items}


def chain(tools, names):
    """A running sum fuses with nothing, so each name, in bytes, is a kernel."""
    kind = "tensor<4x8xf16>"
    lines = [f"func.func @chain(%v0: {kind}) -> {kind} {{"]
    for i, name in enumerate(names):
        quoted = "\\" + name.hex("\\")
        lines.append(f'%v{i + 1} = tbe.cumsum %v{i} axis 1 : {kind} -> {kind} loc("{quoted}")')
    path = tools.fresh("chain.mlir")
    path.write_text("\n".join([*lines, f"return %v{len(names)} : {kind}", "}"]))
    return path


def encoder(layers=4):
    """With the names that PyTorch exports, and a dynamic length."""
    g = Graph()
    x = g.input(1, 32, 64, name="x")
    g.ports[0].type.tensor_type.shape.dim[1].dim_param = "length"
    for i in range(layers):
        at = f"/encoder/layer.{i}"
        y = g.MatMul(x, g.weight(64, 64), name=f"{at}/attention/query/MatMul")
        y = g.Softmax(y, name=f"{at}/attention/Softmax")
        y = g.MatMul(y, g.weight(64, 256), name=f"{at}/mlp/fc1/MatMul")
        y = g.CumSum(y, g.constant(2, "int32"), name=f"{at}/mlp/CumSum")
        x = g.MatMul(y, g.weight(256, 64), name=f"{at}/mlp/fc2/MatMul")
    return g.model(g.Softmax(x, name="/head/Softmax"))


def with_segments():
    """What reads the places that NonZero finds runs in a later segment."""
    g = Graph()
    places = g.NonZero(g.Relu(g.input(64), name="before"), name="find")
    return g.model(g.Sqrt(g.Cast(places, to=1), name="after"))
