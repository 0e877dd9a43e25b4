"""An import-linter contract that forbids import cycles between modules. `pyproject.toml` registers it."""

from graphlib import CycleError, TopologicalSorter

from grimp import ImportGraph
from importlinter import Contract, ContractCheck, output


class AcyclicModulesContract(Contract):
    """No module imports itself through other modules, even under `TYPE_CHECKING` or inside a function.

    The built-in `acyclic_siblings` treats a subpackage as one node, so it also rejects acyclic modules such as the
    store's, where `search/` uses the schema and the writer uses `search/`.
    """

    def check(self, graph: ImportGraph, verbose: bool) -> ContractCheck:
        importers = {module: graph.find_modules_that_directly_import(module) for module in sorted(graph.modules)}
        try:
            TopologicalSorter(importers).prepare()
        except CycleError as error:
            return ContractCheck(kept=False, metadata={"cycle": error.args[1]})
        return ContractCheck(kept=True)

    def render_broken_contract(self, check: ContractCheck) -> None:
        output.print_error(" -> ".join(check.metadata["cycle"]))
