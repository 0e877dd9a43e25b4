"""The bussproofs package: proof trees, rendered as nested fractions."""

from udom.math import EquationRow
from udom.readers.latex.blocks import DisplayMath
from udom.readers.latex.encoded import Formula, TextInMath
from udom.readers.latex.interpreter import Interpreter
from udom.readers.latex.registry import register_command, register_commands, register_environment

_PREMISE_COUNTS = {
    "AxiomC": 0,
    "UnaryInfC": 1,
    "BinaryInfC": 2,
    "TrinaryInfC": 3,
    "QuaternaryInfC": 4,
    "QuinaryInfC": 5,
}
_MAX_TREE_LENGTH = 100_000  # characters


def _read_proof_tree_text(tex: Interpreter) -> str:
    return tex.register_placeholder(TextInMath(tex.render_tokens(tex.read_argument()), in_math=True))


@register_commands(" ".join(_PREMISE_COUNTS), "anywhere")
def _push_inference(tex: Interpreter, name: str) -> None:
    """Replace the premises on the proof tree stack by the inference that the command `name` draws from them."""
    trees, labels = tex.state.proof_trees, tex.state.proof_tree_labels
    tree = _read_proof_tree_text(tex)
    if count := _PREMISE_COUNTS[name]:
        premises = r" \quad ".join(trees[-count:])
        if len(premises) > _MAX_TREE_LENGTH:
            tex.report_diagnostic("work_limit", f"A proof tree was truncated to {_MAX_TREE_LENGTH} characters.")
            premises = premises[:_MAX_TREE_LENGTH]
        del trees[-count:]
        tree = rf"{labels.pop('Left', '')}\dfrac{{{premises}}}{{{tree}}}{labels.pop('Right', '')}"
    trees.append(tree)


@register_commands("LeftLabel RightLabel", "anywhere")
def _set_inference_label(tex: Interpreter, name: str) -> None:
    tex.state.proof_tree_labels[name.removesuffix("Label")] = _read_proof_tree_text(tex)


@register_command("DisplayProof", "prints")
def _emit_proof_tree(tex: Interpreter) -> None:
    if trees := tex.state.proof_trees:
        tex.write_inline(Formula(trees.pop()))


@register_environment("prooftree", structural=False)
def _read_prooftree_environment(tex: Interpreter, _: str) -> None:
    tex.add_blocks(*tex.read_body())
    if trees := tex.state.proof_trees:
        tex.add_blocks(DisplayMath([EquationRow([trees.pop()])], "gathered"))
