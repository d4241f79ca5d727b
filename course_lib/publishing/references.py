"""What the built book shows for a cross-reference."""

from typing import Any

from pybtex.richtext import Text
from sphinx.util.nodes import split_explicit_title


class References:
    """The text that the built book shows for each label."""

    def __init__(self, env: Any) -> None:
        self._env = env

    def number(self, kind: str, label: str) -> str:
        """The number of a figure, an exercise or ("displaymath") an equation."""
        node_id = f"equation-{label}" if kind == "displaymath" else label
        for numbers in self._env.toc_fignumbers.values():
            if node_id in numbers.get(kind, {}):
                return ".".join(map(str, numbers[kind][node_id]))
        raise KeyError(label)

    def omitted(self, label: str) -> str:
        """The plain text for a label that only an omitted page has, if it is one."""
        env = self._env
        text = getattr(env, "course_omitted", {}).get(label if "/" in label else label.lower())
        if not text:
            return ""
        kept = env.domaindata["std"]["anonlabels"], env.domaindata["math"]["objects"]
        is_kept = any(label in labels for labels in [*kept, getattr(env, "proof_list", {})])
        return "" if is_kept else text

    def text(self, role: str, target: str) -> str:
        has_title, title, _ = split_explicit_title(target)
        if has_title:
            return title
        if role in ("eq", "numref", "ref", "prf:ref") and (plain := self.omitted(target)):
            return plain
        if role == "eq":
            return f"({self.number('displaymath', target)})"
        if role == "numref":
            return f"Fig. {self.number('figure', target)}"
        if role == "ref" and target.startswith("ex-"):
            return f"Exercise {self.number('exercise', target)}"
        if role == "ref":
            return f"*{self._env.domaindata['std']['labels'][target][2]}*"
        if role in ("func", "class", "meth", "attr"):
            return f"`{target.rpartition('.')[2] if target.startswith('~') else target}`"
        if role == "prf:ref":
            box = self._env.proof_list[target]
            return f"{box['realtype'].title()} {self.number(box['countertype'], target)}"
        if role in ("cite:t", "cite:p"):
            works = [self._authors_and_year(key.strip()) for key in target.split(",")]
            if role == "cite:t":
                return ", ".join(f"{authors} ({year})" for authors, year in works)
            return "(" + "; ".join(f"{authors}, {year}" for authors, year in works) + ")"
        raise KeyError(f"{{{role}}}")

    def _authors_and_year(self, key: str) -> tuple[str, str]:
        entry = self._env.domaindata["cite"]["bibdata"].data.entries[key]
        first, *others = (
            Text.from_latex(" ".join(person.prelast_names + person.last_names)).render_as("text")
            for person in entry.persons["author"]
        )
        authors = f"{first} et al." if len(others) > 1 else " and ".join([first, *others])
        return authors, entry.fields["year"]
