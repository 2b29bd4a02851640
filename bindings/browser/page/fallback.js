// Says why the scene cannot run, if the page's other scripts never start.
addEventListener("load", function () {
  var message = document.getElementById("message");
  var progress = document.getElementById("progress");
  if (document.body.dataset.state || !message || !progress) return;
  progress.hidden = true;
  message.textContent =
    location.protocol === "file:"
      ? "This scene must come from a web server. To try it, run `python3 -m http.server` in its folder."
      : "This scene cannot start. Load the page again, or try a current Chrome, Firefox or Safari.";
});
