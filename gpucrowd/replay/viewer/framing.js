// Chooses the angles and the number of columns of storeys that best fill the picture.

const TILT = 44; // degrees
const SKEW = 14; // degrees off square to the plan's long side
const VIEW_ANGLES = { usual: 26, stacked: 12 }; // a narrow one keeps a tall stack upright
const MIN_GAIN = 1.25; // a quarter turn, or storeys side by side, must enlarge the plan by this much
const MAX_COLUMNS = 16;

/** Lays out the floors and aims the camera for a view. Returns the corners of what is shown. */
function frameView(camera, layout, scene, view, { azimuth, tilt, centre }, following) {
  const top = view === "top", storeys = Math.max(layout.stack.length, 1), stacked = storeys > 1 && !following;
  const margins = [stacked && !top ? Math.min(0.11 * camera.width, 70) : 12, 24, 16];
  camera.tilt = top ? 90 : (tilt ?? (stacked ? scene.stackedTilt : TILT));
  camera.viewAngle = VIEW_ANGLES[stacked ? "stacked" : "usual"];
  const usual = top ? 0 : scene.longSide + SKEW, azimuths = top || stacked ? [usual] : [usual, usual + 90];
  const most = view === "stack" || centre || (following && !top) ? 1 : Math.min(storeys, MAX_COLUMNS);

  function attempt(choice) {
    camera.azimuth = choice.azimuth;
    layout.arrange(choice.columns, top ? [1, 0] : camera.axes[0], top && !centre);
    const corners = layout.corners(), unusual = choice.azimuth !== usual || (choice.columns > 1 && !top);
    camera.fit(corners, margins);
    return { ...choice, corners, cost: camera.span * (unusual ? MIN_GAIN : 1) };
  }

  const choices = (Number.isFinite(azimuth) ? [azimuth] : azimuths).flatMap((each) =>
    Array.from({ length: most }, (_, k) => ({ azimuth: each, columns: k + 1 })),
  );
  return attempt(choices.map(attempt).reduce((best, each) => (each.cost < best.cost ? each : best))).corners;
}
