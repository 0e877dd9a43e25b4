"""A blocking interface to NATS that retries through outages."""
