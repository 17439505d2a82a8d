"""What the style sheets, `style` and the attributes of an SVG file say of each element."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from shapestudio.io.formats.records import BadRecordError

MAX_STYLE_CHARACTERS = 1_000_000
MAX_STYLE_STEPS = 1_000_000
"""Comparisons of a selector with an element, and declarations that are applied."""

Properties = dict[str, str]

_LONGEST_VALUE = 2000
"""Characters. Apart from paths, which have a limit of their own, only embedded files are longer."""
_CONDITION = re.compile(r"""([.#])([\w-]+)|\[([\w:-]+)(?:=["']?([^\]"']*)["']?)?\]""")
_COMPOUND = re.compile(rf"(?P<tag>[\w-]+|\*)?(?P<conditions>(?:{_CONDITION.pattern})*)")
_IMPORTANT = re.compile(r"!\s*important", re.I)


@dataclass(frozen=True, eq=False)
class _Compound:
    """The part of a selector between two combinators."""

    tag: str | None
    conditions: tuple[tuple[str, str | None], ...]
    """Attributes that it must have, with their values."""
    before: "_Compound | None"
    before_is_parent: bool

    @property
    def key(self) -> str:
        """Something that every element has which it can match."""
        return next(
            (f"{name}={value}" for name, value in self.conditions if name in ("id", "class") and value), self.tag or "*"
        )

    def fits(self, element: Element, classes: list[str]) -> bool:
        return self.tag in (None, tag_of(element)) and all(
            name in element.attrib if value is None else value in (classes if name == "class" else [element.get(name)])
            for name, value in self.conditions
        )


def tag_of(element: Element) -> str:
    return element.tag.rpartition(":")[2]


def link_of(element: Element) -> str:
    """The id that it refers to, or nothing."""
    return next((value.strip()[1:] for name, value in element.items() if name.rpartition(":")[2] == "href"), "")


def elements_by_id(root: Element) -> dict[str, Element]:
    """Of several with one id, the first."""
    return {one.attrib["id"]: one for one in reversed(list(root.iter())) if one.get("id")}


def own_properties(root: Element) -> dict[Element, Properties]:
    """Each element's attributes, overridden by CSS in the order of the cascade. Nothing is inherited yet.

    Selectors may hold tags, classes, ids and attributes, of the element or of its ancestors.
    """
    sheet = "".join("".join(one.itertext()) for one in root.iter() if tag_of(one) == "style")
    if len(sheet) > MAX_STYLE_CHARACTERS:  # Embedded fonts make up most of such a sheet.
        sheet = re.sub(r"base64,[\w+/=\s]*", "", sheet)
    if len(sheet) > MAX_STYLE_CHARACTERS:
        raise BadRecordError(f"has more than the limit of {MAX_STYLE_CHARACTERS:,} characters of style sheets")
    by_key: dict[str, list[_Compound]] = defaultdict(list)
    rules: dict[_Compound, tuple[tuple[int, ...], tuple[Properties, Properties]]] = {}
    for selectors, text in _rules(sheet):
        declared = _declarations(text)
        for compounds in filter(None, map(_selector, selectors.split(","))):
            rules[compounds[-1]] = (*_specificity(compounds), len(rules)), declared
            for compound in compounds:
                by_key[compound.key].append(compound)

    result, steps = {}, 0
    waiting: list[tuple[Element, list[set[_Compound]]]] = [(root, [set()])]
    while waiting:
        element, above = waiting.pop()
        classes = element.get("class", "").split()
        keys = {"*", tag_of(element), f"id={element.get('id')}", *(f"class={name}" for name in classes)}
        candidates = [compound for key in keys for compound in by_key.get(key, ())]
        matched = {
            one
            for one in candidates
            if one.fits(element, classes)
            and (
                not one.before or any(one.before in level for level in (above[-1:] if one.before_is_parent else above))
            )
        }
        blocks = [declared for _, declared in sorted(rules[one] for one in matched if one in rules)]
        blocks.append(_declarations(element.get("style", "")))
        steps += len(candidates) + sum(len(half) for block in blocks for half in block)
        if steps > MAX_STYLE_STEPS:
            raise BadRecordError(f"its styles take more than the limit of {MAX_STYLE_STEPS:,} steps to apply")
        own = {name: value.strip() for name, value in element.items() if len(value) <= _LONGEST_VALUE}
        for important in (False, True):
            for block in blocks:
                own |= block[important]
        result[element] = own | {name: element.get(name, "") for name in ("d", "points")}
        chain = [*above, matched]
        waiting += [(child, chain) for child in element]
    return result


def _rules(sheet: str) -> Iterator[tuple[str, str]]:
    """Selectors with their declarations. Rules for print, for a dark theme or for animations do not count."""
    heads: list[str] = []
    text = ""
    for piece in re.split(r"([{}])", _without_comments(sheet)):
        if piece == "{":
            heads.append(text.rpartition(";")[2].strip())
        elif piece == "}" and heads:
            selectors = heads.pop()
            if len(heads) <= 1 and all(head.split() in (["@media", "screen"], ["@media", "all"]) for head in heads):
                yield selectors, text
        text = piece


def _without_comments(text: str) -> str:
    return re.sub(r"/\*.*?(\*/|\Z)", "", text, flags=re.S)


def _declarations(block: str) -> tuple[Properties, Properties]:
    """The ordinary ones and the important ones."""
    found: tuple[Properties, Properties] = {}, {}
    for declaration in _without_comments(block).split(";"):
        name, _, stated = declaration.partition(":")
        value, marks = _IMPORTANT.subn("", stated)
        if 0 < len(value.strip()) <= _LONGEST_VALUE:
            found[marks > 0][name.strip().lower()] = value.strip()
    return found


def _selector(text: str) -> list[_Compound]:
    """Empty if it is of a kind that is not understood."""
    compounds: list[_Compound] = []
    words = re.findall(r">|(?:\[[^\[\]]*\]|[^\s>])+", text.replace(":root", "svg"))
    for earlier, word in zip(["", *words], words, strict=False):
        if word == ">":
            continue
        if not (parts := _COMPOUND.fullmatch(word)):
            return []
        conditions = tuple(
            ({".": "class", "#": "id"}[one[1]], one[2]) if one[1] else (one[3], one[4])
            for one in _CONDITION.finditer(parts["conditions"])
        )
        tag = None if parts["tag"] == "*" else parts["tag"]
        compounds.append(_Compound(tag, conditions, compounds[-1] if compounds else None, earlier == ">"))
    return compounds


def _specificity(compounds: list[_Compound]) -> tuple[int, int, int]:
    names = [name for compound in compounds for name, _ in compound.conditions]
    return names.count("id"), len(names) - names.count("id"), sum(bool(compound.tag) for compound in compounds)
