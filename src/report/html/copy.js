// The button beside a command copies it.

document.addEventListener("click", async ({ target }) => {
  if (!(target instanceof HTMLButtonElement && target.matches(".command > button"))) return;
  const command = target.previousElementSibling;
  // A page served over plain HTTP has no clipboard. The reader can still copy what is selected.
  getSelection().selectAllChildren(command);
  try {
    await navigator.clipboard.writeText(command.textContent);
    target.textContent = "Copied";
  } catch {
    target.textContent = "Selected";
  }
  target.addEventListener("blur", () => (target.textContent = "Copy"), { once: true });
});
