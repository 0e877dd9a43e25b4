// Sets the theme before the first paint, so that a dark page never flashes white. The default is the system's.
{
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  const readStoredTheme = () => {
    try {
      return localStorage.getItem("udom-theme");
    } catch {
      return null; // storage is blocked
    }
  };
  const applyTheme = () =>
    (document.documentElement.dataset.theme = readStoredTheme() ?? (prefersDark.matches ? "dark" : "light"));
  prefersDark.addEventListener("change", applyTheme);
  applyTheme();
}
