"""The DOI prefixes of the publishers that have an API, and the names of the variables that configure a service."""

_REGISTRANT_CODES = {
    "springer": "1007 1023 1038 1057 1065 1134 1140 1186 1208 1245 1251 1365 1385 1557 1617 1631 2165 3103 3758",
    "elsevier": "1006 1016 1053 1054 1067 1078 1157 1240 1367 3168 3182",
    "ieee": "1109 1147 5594 23919",
}
DOI_PREFIXES = {name: tuple(f"10.{code}" for code in codes.split()) for name, codes in _REGISTRANT_CODES.items()}


def format_service_variable(service_name: str, suffix: str) -> str:
    """Return the name of the environment variable `UDOM_<SERVICE_NAME>_<suffix>`."""
    return f"UDOM_{service_name.upper()}_{suffix}"


def get_api_key_variable(doi: str) -> str | None:
    """Return the environment variable for the API key of the publisher of `doi`, or None."""
    prefix = doi.partition("/")[0]
    names = (name for name, prefixes in DOI_PREFIXES.items() if prefix in prefixes)
    return next((format_service_variable(name, "API_KEY") for name in names), None)
