"""The interface that runs conversion jobs, and its implementation on the local subprocess pool."""

from typing import Protocol

from udom.conversion.job import ConversionJob, HasSummary, JobFailure, JobResult, run_conversion
from udom.conversion.source_reader import ReadFailure, check_engine_breaker, record_engine_result, to_read_failure
from udom.execution.pool import StepFailedError, SubprocessPool


class Executor(Protocol):
    """Runs jobs, on this machine or through a cluster. What to run again is decided in `udom.conversion.retry`."""

    def prepare_job[OutputT: HasSummary](self, job: ConversionJob[OutputT]) -> ConversionJob[OutputT]:
        """Return `job` with the results of remote readers, and without the sources whose reader is unavailable."""

    def run_job[OutputT: HasSummary](
        self, job: ConversionJob[OutputT], *, update_breakers: bool = True
    ) -> JobResult[OutputT]:
        """Run a prepared job once, and return its output or its failure.

        With `update_breakers`, each reader's result is recorded in the circuit breaker of its engine.
        """


class LocalExecutor:
    """Runs each job whole in one subprocess, so that no parse result crosses processes. Thread-safe."""

    def __init__(self, pool: SubprocessPool) -> None:
        self._pool = pool

    def prepare_job[OutputT: HasSummary](self, job: ConversionJob[OutputT]) -> ConversionJob[OutputT]:
        """Return `job` without the sources whose engine has an open circuit breaker, or crashed on a worker."""
        for source in job.paper.sources:
            result = job.remote_results.get(source)
            if result is None and len(job.paper.sources) > 1:
                result = check_engine_breaker(self._pool, source, job.engines[source])
            if isinstance(result, ReadFailure) and result.kind != "unreadable":
                job = job.drop_source(source, result)
        return job

    def run_job[OutputT: HasSummary](
        self, job: ConversionJob[OutputT], *, update_breakers: bool = True
    ) -> JobResult[OutputT]:
        """Run `job` once in a subprocess, and return its output or its failure."""
        if not job.paper.sources:
            return JobFailure("no_source", diagnostics=tuple(job.paper.failures))
        result: JobResult[OutputT]
        try:
            result = self._pool.run_function(run_conversion, job)
        except StepFailedError as error:
            result = _classify_step_failure(job, error)
        if update_breakers:
            self._update_breakers(job, result)
        return result

    def _update_breakers[OutputT: HasSummary](self, job: ConversionJob[OutputT], result: JobResult[OutputT]) -> None:
        """Record the result of each reader that ran locally in its engine's circuit breaker."""
        if isinstance(result, JobFailure) and result.kind != "no_source":
            if result.source:
                record_engine_result(self._pool, result.source, job.engines[result.source], result.read_failure)
            return
        diagnostics = result.diagnostics if isinstance(result, JobFailure) else result.summary.diagnostics
        for source in job.paper.sources.keys() - job.remote_results.keys():
            failures = (
                ReadFailure(diagnostic.code, diagnostic.message)
                for diagnostic in diagnostics
                if (diagnostic.source, diagnostic.severity) == (source, "error")
            )
            record_engine_result(self._pool, source, job.engines[source], next(failures, None))


def _classify_step_failure[OutputT: HasSummary](job: ConversionJob[OutputT], error: StepFailedError) -> JobFailure:
    """Classify `error` by the step of `job` that was running. A parse step is named after its source."""
    for source in job.paper.sources:
        if source == error.step:
            return JobFailure("reader_crash", str(error), source, to_read_failure(source, error))
    return JobFailure("assembly" if error.step else "startup", str(error))
