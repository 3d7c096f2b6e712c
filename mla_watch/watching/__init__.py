"""Joins the files of a run to its diagnosis, once or poll after poll."""
