"""LSTM recurrences."""
