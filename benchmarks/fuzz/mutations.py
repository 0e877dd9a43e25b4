"""Random mutation of fuzz inputs, and minimization of failing ones."""

import re
from collections.abc import Callable, Sequence
from random import Random

_TOKEN = re.compile(rb"\\[a-zA-Z@]+|\w+|\s+|.", re.S)
_EDGE_CASE_TOKENS = [
    *(text.encode(errors="surrogatepass") for text in "\0\x02\x04\t\r\xa0\xad\u2028\ufeff\u0301\ue000\ud800²①٣İßﬁ中😀"),
    *rb"""{ } [ ] ( ) < > $ $$ & # #1 ## ^ _ ~ % \ \\ , ; : = + - * / | . .. @ " ' ` ! ? {} [] ^^M %00 %ff""".split(),
    *b"0 -1 1 27 .5 1e999 nan 65536 1114112 55296 2147483648 99999999999999999999".split(),
    *(b"9" * 5000, b"\xff", b" ", b"\n", b"\n\n"),
]
_MAX_GROWTH_BYTES = 30_000  # enough for quadratic work to show as a hang
_MAX_MINIMIZE_ATTEMPTS = 600


def mutate_tokens(random: Random, data: bytes, dictionary: Sequence[bytes] = ()) -> bytes:
    """Return `data` with a few random edits at token boundaries. `dictionary` has tokens that the parser recognizes."""
    tokens = _TOKEN.findall(data)
    for _ in range(random.choice((1, 1, 2, 3, 5, 8))):
        index = random.randint(0, len(tokens))
        end, target_index = index + random.choice((1, 1, 2, 4, 12)), random.randint(0, len(tokens))
        match random.choices(
            ("edge_case", "dictionary", "delete", "copy", "truncate", "repeat"), (60, 80, 30, 20, 4, 1)
        )[0]:
            case "dictionary" if dictionary:
                tokens[index : index + random.randint(0, 1)] = [random.choice(dictionary)]
            case "edge_case" | "dictionary":
                tokens[index : index + random.randint(0, 1)] = [random.choice(_EDGE_CASE_TOKENS)]
            case "delete":
                del tokens[index:end]
            case "copy":
                tokens[target_index:target_index] = tokens[index:end]
            case "truncate":
                del tokens[index:]
            case "repeat":
                repeated_bytes = b"".join(tokens[index:end]) or b" "
                tokens[index:end] = [
                    repeated_bytes * (random.choice((300, 3000, _MAX_GROWTH_BYTES)) // len(repeated_bytes))
                ]
    return b"".join(tokens)


def corrupt_bytes(random: Random, data: bytes) -> bytes:
    """Return `data` with a few bytes changed, mostly near the ends, where archives have their headers."""
    corrupted = bytearray(data)
    for _ in range(random.choice((0, 1, 1, 2, 4))):
        index = random.choice((random.randrange(len(data)), random.randrange(160), -random.randrange(160))) % len(data)
        corrupted[index] = random.choice((0, 1, 0x37, 0x7F, 0x80, 0xFF, random.randrange(256)))
    return bytes(corrupted[: random.randrange(len(data))] if random.random() < 0.1 else corrupted)


def minimize_case(case: dict[str, bytes], find_failure: Callable[[dict[str, bytes]], str | None]) -> dict[str, bytes]:
    """Remove as many tokens from `case` as possible while `find_failure` still reports the same failure."""
    failure, attempt_count = find_failure(case), 0
    for name in case:
        tokens = _TOKEN.findall(case[name])
        chunk_size = len(tokens)
        while chunk_size:
            index = 0
            while index < len(tokens) and (attempt_count := attempt_count + 1) < _MAX_MINIMIZE_ATTEMPTS:
                remaining_tokens = tokens[:index] + tokens[index + chunk_size :]
                if find_failure(candidate := case | {name: b"".join(remaining_tokens)}) == failure:
                    case, tokens = candidate, remaining_tokens
                else:
                    index += chunk_size
            chunk_size //= 2
    return case
