"""Trials over seeds and settings. Optuna chooses and prunes them, and dask.distributed runs them."""
