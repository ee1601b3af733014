// Moves the cascade's threshold. Its figures are the rows of the table below the chart.
const slider = document.getElementById("threshold");
const steps = JSON.parse(slider.dataset.steps);
const points = [...document.querySelectorAll("#thresholds tbody tr")];
const chart = document.querySelector("#frontier svg");
const readings = document.querySelectorAll("#reading dd");

function showThreshold() {
  const [threshold, point] = steps[slider.value];
  const [, ...figures] = points[point].cells;
  const name = slider.value === slider.defaultValue ? `${threshold} (registered)` : String(threshold);
  const [own, ...others] = readings;
  own.textContent = name;
  others.forEach((reading, index) => reading.replaceChildren(...figures[index].cloneNode(true).childNodes));
  const spoken = [...others].map((reading) => `${reading.previousElementSibling.textContent} ${reading.textContent}`);
  slider.setAttribute("aria-valuetext", [name, ...spoken].join(", "));
  for (const end of ["x1", "x2"]) document.getElementById("cursor").setAttribute(end, `${points[point].dataset.x}%`);
}

function pointAt(event) {
  if (!event.buttons) return;
  const { left, width } = chart.getBoundingClientRect();
  const distance = ([, point]) => Math.abs(points[point].dataset.x - (100 * (event.clientX - left)) / width);
  const nearest = steps.reduce((best, step) => (distance(step) < distance(best) ? step : best), steps[slider.value]);
  slider.value = steps.indexOf(nearest);
  showThreshold();
}

slider.addEventListener("input", showThreshold);
for (const event of ["pointerdown", "pointermove"]) chart.addEventListener(event, pointAt);
showThreshold();
