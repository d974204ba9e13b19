"""The page and version 1 of the HTTP routes, which docs/server.md describes."""

import asyncio
import json
from functools import partial
from pathlib import Path
from typing import NamedTuple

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
from gpucrowd.rendering.options import StrictOptions, parse_options
from gpucrowd.replay import viewer_script, viewer_style
from gpucrowd.resources import shipped
from gpucrowd.scene.messages import unknown
from gpucrowd.server import upload
from gpucrowd.server.downloads import GENERATED_FILES, Build, Downloads, download_name
from gpucrowd.server.guard import refusal
from gpucrowd.server.jobs import BUSY, GROUPS_FILE, RUN_FILE, Conflict, JobQueue, ServerJob
from gpucrowd.server.pictures import PictureOptions
from gpucrowd.server.readers import ReaderProcess
from gpucrowd.version import __version__

_PAGE = Path(__file__).parent / "page"
_SCRIPT = "text/javascript"
_LISTED = ("id", "name", "status", "seed", "submitted")


class Services(NamedTuple):
    jobs: JobQueue
    downloads: Downloads
    pictures: ReaderProcess
    viewer_data: ReaderProcess


class _NewJob(StrictOptions, frozen=True):
    example: str | None = None
    scene: str | None = None
    start: bool = True
    seed: int | None = Field(None, ge=0)
    max_time: float | None = Field(None, gt=0)
    fps: float | None = Field(None, ge=0)


def application(services: Services, max_upload: int) -> Starlette:
    api = _Api(services, max_upload)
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
        *(
            Route(f"/api/v1/jobs/{{id}}/{name}", partial(api.wait_for_build, name))
            for name in GENERATED_FILES
        ),
        *(
            Route(f"/api/v1/jobs/{{id}}/{name}", partial(api.start_build, name), methods=["POST"])
            for name in GENERATED_FILES
        ),
        # The rest serves the page alone, and may change with any release.
        Route("/", lambda request: FileResponse(_PAGE / "index.html")),
        Route("/page/viewer.js", lambda request: Response(viewer_script(), media_type=_SCRIPT)),
        Route("/page/viewer.css", lambda request: Response(viewer_style(), media_type="text/css")),
        Route("/page/jobs/{id}/scene", partial(api.feed, "scene")),
        Route("/page/jobs/{id}/progress", partial(api.feed, "progress")),
        Route("/page/jobs/{id}/blocks/{index:int}", partial(api.feed, "block")),
        Mount("/page", StaticFiles(directory=_PAGE)),
    ]
    errors = (HTTPException, GpucrowdError, ClientDisconnect)
    return Starlette(routes=routes, exception_handlers=dict.fromkeys(errors, _error_response))


def _error_response(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return refusal(error.status_code, error.detail)
    if isinstance(error, upload.SeveralScenes):
        return JSONResponse({"error": str(error), "scenes": error.scenes}, 400)
    statuses = {InputError: 400, ClientDisconnect: 400, Conflict: 409, upload.TooLarge: 413}
    return refusal(statuses.get(type(error), 503), str(error))


class _Api:
    def __init__(self, services: Services, max_upload: int) -> None:
        self._jobs, self._downloads, self._pictures, self._viewer_data = services
        self._max_upload = max_upload

    def about(self, request: Request) -> Response:
        info = {"gpucrowd": __version__, "max_upload": self._max_upload}
        return JSONResponse(info | {"max_files": upload.MAX_FILES, "examples": list_examples()})

    def list_jobs(self, request: Request) -> Response:
        listed = []
        for info in (job.info for job in self._jobs.all()):
            time = info["summary"] and info["summary"]["evacuation_time"]
            listed.append({key: info[key] for key in _LISTED} | {"evacuation_time": time})
        return JSONResponse(listed)

    async def add_job(self, request: Request) -> Response:
        async with request.form(max_files=upload.MAX_FILES) as form:
            job = await run_in_threadpool(self._add, form)
        answer = self._info(job, 202)
        answer.headers["Location"] = f"/api/v1/jobs/{job.info['id']}"
        return answer

    def _add(self, form: FormData) -> ServerJob:
        items = form.multi_items()
        files = [each for _, each in items if isinstance(each, UploadFile) and each.filename]
        new = parse_options(
            _NewJob, {key: each for key, each in items if each and isinstance(each, str)}
        )
        if bool(files) == bool(new.example) or (new.example and new.scene):
            raise InputError("send a form with either an example's name or a scene's files")
        if new.example and new.example not in (examples := list_examples()):
            raise InputError(unknown("example", new.example, examples))
        sent = [(each.filename or "", each.size or 0, each.file) for each in files]
        parts = upload.unpack(sent, self._max_upload)
        names = [part.name for part in parts]
        spec = {
            "example": new.example and str(shipped("scenes") / f"{new.example}.toml"),
            "upload": {
                "names": names,
                "chosen": new.scene,
                "zipped": [part.name for part in parts if part.zipped],
            },
            "start": new.start,
            "settings": new.model_dump(include={"seed", "max_time", "fps"}),
        }
        job = self._jobs.add(new.example or upload.scene_name(names, new.scene), spec)
        try:
            upload.store(parts, job.folder)
        except BaseException:
            self._jobs.remove(job)
            raise
        self._jobs.submit(job)
        return job

    def show(self, request: Request) -> Response:
        return self._info(self._job(request))

    def delete(self, request: Request) -> Response:
        self._downloads.drop(job := self._job(request))
        self._jobs.remove(job)
        return Response(status_code=204)

    def start(self, request: Request) -> Response:
        self._jobs.start(job := self._job(request))
        self._downloads.drop(job)
        return self._info(job, 202)

    def cancel(self, request: Request) -> Response:
        self._jobs.cancel(job := self._job(request))
        return self._info(job)

    async def picture(self, request: Request) -> Response:
        path, options = self._file(request, RUN_FILE), dict(request.query_params)
        parse_options(PictureOptions, options)
        shot = await self._pictures.ask(path, {"options": options})
        jpeg = shot.pop("bytes")
        return Response(jpeg, headers={"Gpucrowd-Shot": json.dumps(shot)}, media_type="image/jpeg")

    async def feed(self, part: str, request: Request) -> Response:
        asked = {"part": part, "index": request.path_params.get("index")}
        reply = await self._viewer_data.ask(self._file(request, RUN_FILE), asked)
        kind = "application/octet-stream" if part == "block" else "application/json"
        return Response(reply["bytes"], media_type=kind)

    def groups(self, request: Request) -> Response:
        return self._download(request, GROUPS_FILE, "text/csv")

    def run_file(self, request: Request) -> Response:
        if self._job(request).status in BUSY:
            raise Conflict("the run file is not complete; wait for the job, or cancel it")
        return self._download(request, RUN_FILE, "application/x-hdf5")

    def start_build(self, name: str, request: Request) -> Response:
        self._build(request, name)
        return self._info(self._job(request), 202)

    async def wait_for_build(self, name: str, request: Request) -> Response:
        build = self._build(request, name)
        await asyncio.shield(asyncio.wrap_future(build.ended))  # others may wait for it too
        if error := build.info["error"]:
            kind = Conflict if build.dropped else GpucrowdError
            raise kind(f"{name} could not be made: {error}")
        return self._download(request, name, "text/html")

    def _build(self, request: Request, name: str) -> Build:
        self._file(request, RUN_FILE)
        return self._downloads.make(self._job(request), name)

    def _info(self, job: ServerJob, status: int = 200) -> Response:
        return JSONResponse(job.info | {"downloads": self._downloads.info(job)}, status)

    def _download(self, request: Request, name: str, kind: str) -> Response:
        saved_as = download_name(self._job(request), name)
        return FileResponse(self._file(request, name), filename=saved_as, media_type=kind)

    def _job(self, request: Request) -> ServerJob:
        if job := self._jobs.get(request.path_params["id"]):
            return job
        raise HTTPException(404, "there is no such job")

    def _file(self, request: Request, name: str) -> Path:
        job = self._job(request)
        if job.info["summary"] is None:
            raise Conflict(f"the job has no people yet; its status is {job.status}")
        return job.folder / name
