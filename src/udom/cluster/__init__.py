"""Distributes batches over workers on several machines, through NATS JetStream."""
