from udom.text.formula_tokenizer import compile_tokenizer, tokenize_formula


def test_commands_and_environment_boundaries_are_single_tokens():
    expected = [r"\begin{align*}", r"\a@b", " ", r"\\", "x", r"\{", "1", "2", r"\end {align*}", "\\"]
    assert tokenize_formula("".join(expected)) == expected


def test_compound_patterns_take_precedence():
    assert [match[0] for match in compile_tokenizer(r"\d+").finditer(r"12\pi")] == ["12", r"\pi"]
