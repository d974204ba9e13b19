// What the user has picked or dropped. A pick has a `name` and `list()`, which gives its files,
// each as a `path` and `open()`. What was dropped is read afresh each time; what came from a dialog
// can be read only while it stays unchanged on disk.

import { count } from "./api.js";

const promised = (call) => new Promise((resolve, reject) => call(resolve, reject));
const listed = (file) => ({ path: file.webkitRelativePath || file.name, open: () => file });

export const filePick = (file) => ({ name: file.name, isFolder: false, list: () => [listed(file)] });

class TooMany extends Error {
  constructor(name, most) {
    super(`The folder "${name}" has over ${count(most)} files, which is the limit. Add only the scene's own.`);
  }
}

/** A pick of a folder with at most `most` files. Hidden folders inside it, such as .git, are left out. */
export function folderPick(files, most) {
  const name = files[0].webkitRelativePath.split("/")[0];
  const shown = files.filter((file) => !/\/\.[^/]*\//.test(file.webkitRelativePath));
  const list = () => (shown.length > most ? Promise.reject(new TooMany(name, most)) : shown.map(listed));
  return { name, isFolder: true, list };
}

/** A pick of a dropped item. Call it during the drop event, as the browser then lets go of the item. */
export function droppedPick(item, most) {
  const entry = item.webkitGetAsEntry();
  if (!entry) return filePick(item.getAsFile());
  return { name: entry.name, isFolder: entry.isDirectory, list: () => walk(entry, most) };
}

async function walk(top, most) {
  const files = [], folders = [];
  const take = (entry) => {
    if (entry.isFile) files.push({ path: entry.fullPath.slice(1), open: () => promised(entry.file.bind(entry)) });
    else if (entry === top || !entry.name.startsWith(".")) folders.push(entry);
  };
  take(top);
  for (const folder of folders) {
    const reader = folder.createReader();
    // Each call gives only the next hundred.
    for (let batch; (batch = await promised(reader.readEntries.bind(reader))).length; ) {
      batch.forEach(take);
      if (files.length > most) throw new TooMany(top.name, most);
    }
  }
  return files;
}

/** The result of `read`, or an error that asks for the pick again. */
async function fromDisk(pick, path, read) {
  try {
    return await read();
  } catch (error) {
    if (error instanceof TooMany) throw error;
    const what = pick.isFolder ? `the folder "${pick.name}"` : "it";
    throw new Error(`"${path}" has changed or moved since you added it. Add ${what} again.`);
  }
}

/** All the files of these picks. Each has a `path`, and a `read(work)` that passes its File to `work`. */
export async function filesOf(picks) {
  const lists = picks.map(async (pick) =>
    (await fromDisk(pick, pick.name, pick.list)).map(({ path, open }) => ({
      path,
      read: (work) => fromDisk(pick, path, async () => work(await open())),
    })));
  return (await Promise.all(lists)).flat();
}
