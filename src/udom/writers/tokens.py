"""An estimate of a text's length in language model tokens. Each model has its own tokenizer."""

import re

# Typical tokenizers use one token per common word, three digits, two symbols or non-ASCII character.
_TOKEN = re.compile(r"[A-Za-z]{1,9}|[0-9]{1,3}|[!-/:-@\[-`{-~]{1,2}|\n+|\S")


def count_tokens(text: str) -> int:
    return len(_TOKEN.findall(text))
