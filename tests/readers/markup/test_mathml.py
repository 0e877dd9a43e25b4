import pytest
from lxml import etree

from udom.math import is_renderable
from udom.readers.markup.mathml import convert_mathml_to_tex

X, TWO = "<mi>x</mi>", "<mn>2</mn>"


@pytest.mark.parametrize(
    ("mathml", "expected"),
    [
        (f"<mi>sin</mi><mo>\u2061</mo><mi>α</mi><mo>≤</mo>{TWO}<mo>%</mo>", r"\sin\alpha\leq2\%"),
        (f"<mfrac>{X}<msqrt>{TWO}</msqrt></mfrac>", r"\frac{x}{\sqrt{2}}"),
        (f"<msup><msub>{X}{TWO}</msub>{TWO}</msup>", "{x_{2}}^{2}"),
        (f"<munderover><mo>∑</mo>{X}{TWO}</munderover>", r"\sum_{x}^{2}"),
        (f"<mover>{X}<mo>^</mo></mover><mover><mo>=</mo>{TWO}</mover>", r"\hat{x}\overset{2}{=}"),
        ('<mi>ℝ</mi><mi>𝐯</mi><mi mathvariant="script">L</mi><mi>𝑥</mi>', r"\mathbb{R}\mathbf{v}\mathcal{L}x"),
        (f"<mmultiscripts>{X}<mprescripts/><none/>{TWO}</mmultiscripts>", "{}^{2}x"),
        (f'<mfenced open="{{" close="">{X}{TWO}</mfenced>', r"\left\{x,2\right."),
        (f"<mtable><mtr><mtd>{X}</mtd><mtd>{TWO}</mtd></mtr></mtable>", r"\begin{matrix}x&2\end{matrix}"),
        (f'<mstyle mathvariant="bold">{X}</mstyle><menclose notation="box">{X}</menclose>', r"\mathbf{x}\boxed{x}"),
        (f'<mfenced open="⟦" close="⟧" separators=";,">{X}{X}{X}{X}</mfenced>', "⟦x;x,x,x⟧"),
        (f"<munderover><mo>→</mo>{X}{TWO}</munderover>", r"\overset{2}{\underset{x}{\to}}"),
        (f"<semantics>{X}<annotation>y</annotation></semantics><mtext>a_b</mtext>", r"x\text{a\_b}"),
    ],
)
def test_mathml_converts_to_renderable_tex(mathml, expected):
    actual = convert_mathml_to_tex(etree.fromstring(f"<math>{mathml}</math>"))
    assert actual.replace(" ", "") == expected
    assert is_renderable(actual)
