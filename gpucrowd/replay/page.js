// The replay file's own script: it feeds the viewer from the page's data.

addEventListener("DOMContentLoaded", async () => {
  const waiting = document.getElementById("waiting");
  try {
    const data = document.getElementById("data")?.textContent ?? "";
    const blocks = document.querySelectorAll("script.block");
    if (!document.getElementById("whole")) throw new Error("The file is cut short. Ask for it again.");
    const { scene, progress } = JSON.parse(data);
    const source = {
      scene: async () => scene,
      progress: async () => progress,
      block: async (index) => GpucrowdViewer.fromBase64(blocks[index].textContent).buffer,
    };
    window.viewer = await GpucrowdViewer.create(document.getElementById("replay"), source);
    waiting.remove();
  } catch (error) {
    waiting.textContent = `The replay cannot be opened. ${error.message}`;
  }
});
