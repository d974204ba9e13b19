"""The simulation server: a web page and its HTTP routes, over a queue of jobs.

Whatever may crash or hang runs in a child process (child.py), whose main module is one of these:

- worker.py runs a simulation.
- job_info.py reads the run file of a worker that has died.
- pictures.py draws JPEG pictures.
- viewer_data.py reads frames for the page's WebGL viewer.
- download_writer.py writes a report or a replay.

A job's "spec" is what its worker is told to do. Its "info" is the JSON that the routes return.
"""
