"""Trainer components: schedulers, optimizers, callbacks, and the checks around a run."""
