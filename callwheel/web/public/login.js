const form = document.querySelector("form");
document.documentElement.dataset.theme = localStorage.theme ?? "";

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const error = form.querySelector(".error");
  error.textContent = "";
  try {
    const response = await fetch("login", {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(Object.fromEntries(new FormData(form))),
    });
    if (!response.ok) error.textContent = (await response.json()).error;
    else if (location.pathname.endsWith("/login")) location.replace("./");
    else location.reload();
  } catch {
    error.textContent = "The router cannot be reached.";
  }
});
