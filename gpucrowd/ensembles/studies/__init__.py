"""Studies: variants of a scene on the same seeds, with statistics and a report.

`study.py` is the entry. `dispatch.py` hands the missing runs to workers, each of which does
`task.py`. `record.py` says what is kept of a run, and `journal.py` stores it. `summary.py` makes
the statistics from the journal, and `page.py` the report.
"""
