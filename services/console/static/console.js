// On a phone, a form of filters that nobody has set would push the turns off the screen.
if (innerWidth <= 720) document.querySelector(".choices:not(.chosen)")?.removeAttribute("open");

// A key presses the control that has it as `data-key`. J and K also move through a list of turns.
let leaving = false;
addEventListener("pageshow", () => (leaving = false));

addEventListener("keydown", (event) => {
  const typing = event.target.matches("input, select, textarea");
  if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.toLowerCase();
  const control = document.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (control) {
    // A key that is held, or hit twice, must not judge a turn that nobody has read.
    if (!event.repeat && !leaving) control.click();
    leaving ||= !event.repeat;
  } else if (key === "j" || key === "k") {
    const rows = [...document.querySelectorAll("[data-row]")];
    rows[rows.indexOf(document.activeElement) + (key === "j" ? 1 : -1)]?.focus();
  }
});
