"""Ensembles: variants of a scene on paired seeds, run on Dask, with statistics and a report."""
