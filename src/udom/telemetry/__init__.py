"""Traces, metrics and logs.

Only `otlp` imports OpenTelemetry and only `metrics` imports Prometheus; each module is loaded on demand.
"""
