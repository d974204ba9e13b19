"""`gpucrowd.study`: makes the runs that its folder lacks, and writes the table and the report."""

import contextlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral
from pathlib import Path
from typing import Any

from gpucrowd.ensembles.runner.profiling import TimeSpan
from gpucrowd.ensembles.studies.dispatch import make_runs
from gpucrowd.ensembles.studies.journal import Journal
from gpucrowd.ensembles.studies.page import study_page
from gpucrowd.ensembles.studies.summary import rows_of, summarise
from gpucrowd.ensembles.studies.task import VariantSpec
from gpucrowd.ensembles.studies.variants import Changes, Variant, list_variants
from gpucrowd.errors import GpucrowdError, InputError
from gpucrowd.forecast import LONG_WAIT
from gpucrowd.limits import MAX_RUNS, check_limit
from gpucrowd.results.analysis.unused import forecast_unused
from gpucrowd.results.recording.files import PathLike, check_output, claimed, make_folder, replacing
from gpucrowd.results.recording.tables import write_csv
from gpucrowd.scene import Scene
from gpucrowd.scene.messages import counted, quoted
from gpucrowd.settings import with_settings

JOURNAL, TABLE, REPORT = "study.sqlite", "runs.csv", "report.html"

Progress = Callable[[int, int, int], object]


@dataclass(frozen=True, repr=False)
class Study:
    rows: list[dict[str, Any]]  # those of runs.csv
    _summary: dict[str, Any]
    _spans: Sequence[TimeSpan] = field(default=(), compare=False)  # of the runs that were made now

    def __repr__(self) -> str:
        return f"<Study of {len(self.rows)} runs, {self._summary['unfinished']} unfinished>"

    def summary(self) -> dict[str, Any]:
        """The object that `gpucrowd study --json` prints."""
        return self._summary


def study(
    scenes: Scene | Sequence[Scene],
    output: PathLike,
    *,
    runs: int = 50,
    variants: Mapping[str, Changes] | None = None,
    seed: int | None = None,
    max_time: float | None = None,
    backend: str = "auto",
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Study:
    """Run each scene and each of its variants on the same seeds, and write the folder `output`.

    `variants` maps names to changes, as `Scene.replace` takes them. Runs that the folder already
    holds are not made again. `progress(done, total, workers)` is called as the others end.
    """
    scenes = [scenes] if isinstance(scenes, Scene) else list(scenes)
    listed = list_variants(scenes, variants or {})
    listed = [replace(each, scene=with_settings(each.scene, max_time=max_time)) for each in listed]
    _check_options(runs, backend, workers, scheduler)
    check_limit("study", runs * len(listed), MAX_RUNS, "runs in all")
    first = with_settings(scenes[0], seed=seed).simulation.seed
    with_settings(scenes[0], seed=first + runs - 1)  # refuses a last seed that is out of range
    seeds = range(first, first + runs)

    inputs = [content for scene in scenes for content in scene.files.values()]
    folder = make_folder(output)
    path, *_ = [check_output(folder / name, inputs) for name in (JOURNAL, TABLE, REPORT)]
    with claimed(path), contextlib.closing(Journal(path)) as journal:
        specs = {variant: _spec(variant, backend) for variant in listed}
        missing = {
            spec: sorted({*seeds} - {*journal.facts(spec, seeds)}) for spec in specs.values()
        }
        done, total = runs * len(missing) - sum(map(len, missing.values())), runs * len(missing)

        def tick(workers: int) -> None:
            if progress:
                progress(done, total, workers)

        spans: list[TimeSpan] = []
        if done < total:
            variant_of = {spec: variant for variant, spec in reversed(specs.items())}
            scene_of = {spec: variant.scene for spec, variant in variant_of.items()}
            making = make_runs(missing, scene_of, backend, workers, scheduler, tick)
            with contextlib.closing(making):
                for spec, its_seed, outcome in making:
                    if isinstance(outcome, GpucrowdError):
                        title = quoted(variant_of[spec].title)
                        raise type(outcome)(f"{title}, seed {its_seed}: {outcome}")
                    journal.add(spec, outcome)
                    spans += outcome.spans
                    done += 1
        return replace(_write(folder, specs, seeds, journal), _spans=spans)


def _write(
    folder: Path, specs: dict[Variant, VariantSpec], seeds: range, journal: Journal
) -> Study:
    variants = list(specs)
    runs = [list(journal.facts(spec, seeds).values()) for spec in specs.values()]
    finished = Study(rows_of(variants, runs), summarise(variants, runs))
    finished.summary()["notices"] += [
        f"{JOURNAL} also holds {counted(count, 'run')} by gpucrowd {version}, kept but not used"
        for version, count in journal.other_versions().items()
    ]
    finished.summary()["warnings"] += [
        f"{variant.title}: {message}."
        for variant, own in zip(variants, runs, strict=True)
        if any(run["waiting_time"] >= LONG_WAIT for run in own)
        for message in forecast_unused(with_settings(variant.scene, seed=seeds[0]))
    ]
    maps = [journal.maps(spec, seeds) for spec in specs.values()]
    with replacing(folder / TABLE) as table, replacing(folder / REPORT) as page:
        write_csv(table, [{key: [row[key] for row in finished.rows] for key in finished.rows[0]}])
        page.write_bytes(study_page(variants, runs, maps, finished.summary()))
    return finished


def _spec(variant: Variant, backend: str) -> VariantSpec:
    scene = variant.scene
    return VariantSpec(
        variant.key, scene.simulation.max_time, backend, scene.label, scene.document, scene.files
    )


def _check_options(runs: int, backend: str, workers: int | None, scheduler: str | None) -> None:
    for name, count in {"runs": runs, "workers": 1 if workers is None else workers}.items():
        if not isinstance(count, Integral) or count < 1:
            raise InputError(f"{name}: it must be a whole number from 1 up, not {count!r}")
    if backend not in ("auto", "cuda", "cpu"):
        raise InputError(f"backend: {backend!r} is not one of auto, cuda, cpu")
    if workers is not None and scheduler is not None:
        raise InputError("give workers or a scheduler, not both: a scheduler has its own workers")
