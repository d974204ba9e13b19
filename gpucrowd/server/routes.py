"""The page and version 1 of the HTTP routes, which docs/server.md describes."""

import json
import shutil
from pathlib import Path

from pydantic import Field
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData, UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from gpucrowd.errors import GpucrowdError, InputError
from gpucrowd.examples import list_examples
from gpucrowd.rendering.look import Options, checked
from gpucrowd.resources import shipped
from gpucrowd.results.recording.files import explained
from gpucrowd.scene.messages import unknown
from gpucrowd.server import upload
from gpucrowd.server.guard import refusal
from gpucrowd.server.jobs import BUSY, GROUPS_FILE, RUN_FILE, Conflict, Job, Jobs
from gpucrowd.server.painter import Painter
from gpucrowd.version import __version__

_PAGE = Path(__file__).parent / "page"


class _NewJob(Options, frozen=True):
    example: str | None = None
    start: bool = True
    seed: int | None = Field(None, ge=0)
    max_time: float | None = Field(None, gt=0)
    fps: float | None = Field(None, ge=0)


def application(jobs: Jobs, painter: Painter, max_upload: int) -> Starlette:
    api = _Api(jobs, painter, max_upload)
    routes = [
        Route("/api/v1", api.about),
        Route("/api/v1/jobs", api.list_jobs),
        Route("/api/v1/jobs", api.add_job, methods=["POST"]),
        Route("/api/v1/jobs/{id}", api.show),
        Route("/api/v1/jobs/{id}", api.delete, methods=["DELETE"]),
        Route("/api/v1/jobs/{id}/start", api.start, methods=["POST"]),
        Route("/api/v1/jobs/{id}/cancel", api.cancel, methods=["POST"]),
        Route("/api/v1/jobs/{id}/picture.jpg", api.picture),
        Route("/api/v1/jobs/{id}/groups.csv", api.groups),
        Route("/api/v1/jobs/{id}/run.h5", api.run_file),
        Route("/", lambda request: FileResponse(_PAGE / "index.html")),
        Mount("/page", StaticFiles(directory=_PAGE)),
    ]
    errors = (HTTPException, GpucrowdError, ClientDisconnect)
    return Starlette(routes=routes, exception_handlers=dict.fromkeys(errors, _explain))


def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return refusal(error.status_code, error.detail)
    statuses = {InputError: 400, ClientDisconnect: 400, Conflict: 409}
    return refusal(statuses.get(type(error), 503), str(error))


class _Api:
    def __init__(self, jobs: Jobs, painter: Painter, max_upload: int) -> None:
        self._jobs, self._painter, self._max_upload = jobs, painter, max_upload

    def about(self, request: Request) -> Response:
        facts = {"gpucrowd": __version__, "max_upload": self._max_upload}
        return JSONResponse(facts | {"examples": list_examples()})

    def list_jobs(self, request: Request) -> Response:
        facts = [job.facts for job in self._jobs.all()]
        return JSONResponse(
            [{key: each[key] for key in ("id", "name", "status")} for each in facts]
        )

    async def add_job(self, request: Request) -> Response:
        async with request.form() as form:
            job = await run_in_threadpool(self._add, form)
        return JSONResponse(job.facts, 202, {"Location": f"/api/v1/jobs/{job.facts['id']}"})

    def _add(self, form: FormData) -> Job:
        items = form.multi_items()
        files = [each for _, each in items if isinstance(each, UploadFile) and each.filename]
        new = checked(_NewJob, {key: each for key, each in items if each and isinstance(each, str)})
        if bool(files) == bool(new.example):
            raise InputError("send a form with either an example's name or a scene's files")
        examples, names = list_examples(), [each.filename or "" for each in files]
        if new.example and new.example not in examples:
            raise InputError(unknown("example", new.example, examples))
        order = {
            "example": new.example and str(shipped("scenes") / f"{new.example}.toml"),
            "files": names,
            "start": new.start,
            "settings": new.model_dump(exclude={"example", "start"}),
        }
        job = self._jobs.add(new.example or upload.scene_name(names), order)
        try:
            for number, each in enumerate(files):
                path = upload.stored(job.folder, number)
                with explained(Path("the upload")), path.open("wb") as copy:
                    shutil.copyfileobj(each.file, copy)
        except GpucrowdError:
            self._jobs.remove(job)
            raise
        self._jobs.submit(job)
        return job

    def show(self, request: Request) -> Response:
        return JSONResponse(self._job(request).facts)

    def delete(self, request: Request) -> Response:
        self._jobs.remove(self._job(request))
        return Response(status_code=204)

    def start(self, request: Request) -> Response:
        self._jobs.start(job := self._job(request))
        return JSONResponse(job.facts, 202)

    def cancel(self, request: Request) -> Response:
        self._jobs.cancel(job := self._job(request))
        return JSONResponse(job.facts)

    def picture(self, request: Request) -> Response:
        jpeg, shot = self._painter.paint(self._file(request, RUN_FILE), dict(request.query_params))
        return Response(jpeg, headers={"Gpucrowd-Shot": json.dumps(shot)}, media_type="image/jpeg")

    def groups(self, request: Request) -> Response:
        return FileResponse(self._file(request, GROUPS_FILE), filename=GROUPS_FILE)

    def run_file(self, request: Request) -> Response:
        if self._job(request).status in BUSY:
            raise Conflict("the run file is not complete; wait for the job, or cancel it")
        path = self._file(request, RUN_FILE)
        return FileResponse(path, filename=RUN_FILE, media_type="application/x-hdf5")

    def _job(self, request: Request) -> Job:
        if job := self._jobs.get(request.path_params["id"]):
            return job
        raise HTTPException(404, "there is no such job")

    def _file(self, request: Request, name: str) -> Path:
        job = self._job(request)
        if job.facts["summary"] is None:
            raise Conflict(f"the job has no people yet; its status is {job.status}")
        return job.folder / name
