"""Checking sequences, coding their tokens, and viewing a grammar's arrays."""
