/** The whole window takes a drop. Left to itself, a browser would leave the page to show what was dropped. */

export function onDrop(listener: (files: FileList, hasFolder: boolean) => void): void {
  const hasFiles = (event: DragEvent) => event.dataTransfer?.types.includes("Files") ?? false;
  const isTextForField = (event: DragEvent) =>
    !hasFiles(event) && event.target instanceof Element && event.target.matches(":read-write");

  addEventListener("dragover", (event) => {
    if (isTextForField(event)) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", hasFiles(event));
  });
  addEventListener("dragleave", () => {
    document.body.classList.remove("dragging");
  });
  addEventListener("drop", (event) => {
    if (isTextForField(event)) return;
    event.preventDefault();
    document.body.classList.remove("dragging");
    if (!event.dataTransfer) return;
    const { files, items } = event.dataTransfer;
    listener(
      files,
      Array.from(items).some((item) => item.webkitGetAsEntry()?.isDirectory),
    );
  });
}
