"""Factories, stub servers and other helpers that tests share."""
