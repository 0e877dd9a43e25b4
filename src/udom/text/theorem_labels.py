"""Patterns for the labels of manually formatted theorems."""

import re

# The abbreviations appear in cross-references and as names of LaTeX environments.
THEOREM_ABBREVIATIONS = {
    "Theorem": ("thm", "th", "theo"),
    "Lemma": ("lem",),
    "Proposition": ("prop",),
    "Corollary": ("cor",),
    "Definition": ("def", "defn", "defi"),
    "Remark": ("rem", "rmk"),
}
THEOREM_NAMES = [
    *THEOREM_ABBREVIATIONS,
    *"Example Conjecture Claim Assumption Observation Fact Problem Question Hypothesis Notation Exercise".split(),
    *"Property Axiom Condition Convention Construction".split(),
]
# In some journal classes, the `notation` environment is a list of symbols.
_NAMES_BY_ENVIRONMENT = {
    environment: name
    for name in THEOREM_NAMES
    if name != "Notation"
    for environment in (name.lower(), *THEOREM_ABBREVIATIONS.get(name, ()))
}
# "(1.1) Theorem:" or "1.1. Lemma (Abel).". Without the final punctuation, "2.1 Example" is a heading.
NUMBER_FIRST_LABEL = re.compile(
    r"(?P<label>\(?(?P<number>(?:\d+|[A-Z])(?:\.\d+)+|(?<=\()\d+(?=\)))[.)]?\s*"
    rf"(?i:(?:Main )?(?:{'|'.join(THEOREM_NAMES)})s?))"
    r"(?:\s*\((?P<title>[^()]*)\))?\s*[.:]"
)


def infer_theorem_name(environment: str) -> str | None:
    """Return the theorem name that an undeclared LaTeX `environment` stands for, such as "Lemma" for `lem*`."""
    return _NAMES_BY_ENVIRONMENT.get(environment.lower().rstrip("*"))
