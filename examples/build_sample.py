"""Compute the sample paper's table and figure, and build its PDF and HTML page from its LaTeX.

Needs pdflatex with pgfplots, pdftoppm and latexmlc.
"""

import math
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

SAMPLE_DIRECTORY = Path(__file__).resolve().parent / "sample"
SOURCE_DIRECTORY = SAMPLE_DIRECTORY / "source"
BESSEL_I0_AT_1 = math.fsum(0.25**k / math.factorial(k) ** 2 for k in range(20))
INTEGRANDS = [(math.exp, math.e - 1), (lambda x: math.exp(math.cos(2 * math.pi * x)), BESSEL_I0_AT_1)]
TABLE_TEMPLATE = r"""\begin{tabular}{rcccc}
\toprule
 & \multicolumn{2}{c}{Not periodic} & \multicolumn{2}{c}{Periodic} \\
\cmidrule(lr){2-3} \cmidrule(lr){4-5}
Panels & Value & Error & Value & Error \\
\midrule
ROWS
\bottomrule
\end{tabular}
"""
PLOT_TEMPLATE = r"""\documentclass[border=2pt]{standalone}\usepackage{pgfplots}\begin{document}\begin{tikzpicture}
\begin{semilogyaxis}[width=10cm, height=6.5cm, xlabel={Panels $n$}, ylabel={Error $E_n$}, legend pos=south west]
CURVES \legend{$u$ (not periodic), $v$ (periodic)}
\end{semilogyaxis}\end{tikzpicture}\end{document}"""


def integrate_trapezoidal(integrand, panel_count):
    """Return the trapezoidal rule's approximation of the integral of `integrand` over [0, 1]."""
    interior_values = (integrand(j / panel_count) for j in range(1, panel_count))
    return math.fsum([integrand(0) / 2, *interior_values, integrand(1) / 2]) / panel_count


def format_table_row(panel_count):
    cells = [str(panel_count)]
    for integrand, exact in INTEGRANDS:
        value = integrate_trapezoidal(integrand, panel_count)
        mantissa, exponent = f"{value - exact:.2e}".split("e")
        cells += [f"{value:.8f}", rf"${mantissa} \times 10^{{{int(exponent)}}}$"]
    return " & ".join(cells) + r" \\"


def format_error_plot(integrand, exact):
    points = " ".join(f"({n}, {integrate_trapezoidal(integrand, n) - exact:.4e})" for n in range(1, 13))
    return rf"\addplot coordinates {{{points}}};"


def run_command(directory, *command):
    # A fixed date makes the PDF's bytes the same on every run.
    subprocess.run(command, cwd=directory, check=True, env=os.environ | {"SOURCE_DATE_EPOCH": "0"})


def main():
    (SOURCE_DIRECTORY / "errors.tex").write_text(
        TABLE_TEMPLATE.replace("ROWS", "\n".join(map(format_table_row, (1, 2, 4, 8)))), "utf-8"
    )
    with tempfile.TemporaryDirectory() as directory_name:
        build_directory = Path(directory_name)
        (build_directory / "plot.tex").write_text(
            PLOT_TEMPLATE.replace("CURVES", "".join(format_error_plot(*pair) for pair in INTEGRANDS)), "utf-8"
        )
        run_command(build_directory, "pdflatex", "-interaction=batchmode", "plot")
        run_command(
            build_directory, "pdftoppm", "-png", "-r", "150", "-singlefile", "plot.pdf", SOURCE_DIRECTORY / "errors"
        )
        shutil.copytree(SOURCE_DIRECTORY, build_directory, dirs_exist_ok=True)
        for _ in range(2):
            run_command(
                build_directory,
                "pdflatex",
                "-interaction=batchmode",
                r"\pdfsuppressptexinfo=-1\pdftrailerid{}\input main",
            )
        shutil.copy(build_directory / "main.pdf", SAMPLE_DIRECTORY / "paper.pdf")
        options = ["--quiet", "--nocomments", "--nodefaultresources", "--nographicimages", "--timestamp=0"]
        run_command(build_directory, "latexmlc", *options, "--dest=paper.html", "main.tex")
        page = (build_directory / "paper.html").read_text("utf-8")
    # The page refers to the image in source/, so that the sample contains it only once.
    page = page.replace('<img src=""', '<img src="source/errors.png"').replace(" ltx_missing ltx_missing_image", "")
    (SAMPLE_DIRECTORY / "paper.html").write_text(re.sub(r"<footer.*</footer>", "", page, flags=re.S), "utf-8")


if __name__ == "__main__":
    main()
