const video = document.querySelector("video");
const tracks = document.querySelector(".tracks");
const playhead = document.querySelector(".playhead");
const length = Number(document.querySelector(".timeline").dataset.length);
const speed = Number(video?.dataset.speed ?? 1);

function point(seconds) {
  playhead.style.left = `${100 * Math.min(seconds / length, 1)}%`;
}

function seek(seconds) {
  point(seconds);
  if (video) video.currentTime = seconds / speed;
}

video?.addEventListener("timeupdate", () => point(video.currentTime * speed));

const incident = document.getElementById("incident");
if (incident) seek(Number(incident.dataset.at));

document.addEventListener("click", ({ target, clientX }) => {
  const link = target.closest("a");
  if (link) {
    if (link.dataset.at) seek(Number(link.dataset.at));
    const shown = document.getElementById(link.hash.slice(1));
    if (shown?.tagName === "DETAILS") shown.open = true;
  } else if (tracks.contains(target)) {
    const box = tracks.getBoundingClientRect();
    seek((length * (clientX - box.left)) / box.width);
  } else {
    target.closest("figure")?.classList.toggle("large");
  }
});

document.addEventListener("keydown", ({ target, key }) => {
  if (key === "Enter" && target.tagName === "FIGURE") target.classList.toggle("large");
});
