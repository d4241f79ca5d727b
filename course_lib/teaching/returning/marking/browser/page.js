// Showing one answer at a time, moving between answers, and showing progress.
"use strict";

/** What is on the screen. `form` is that of the part which the keys act on. */
const shown = { answer: null, forms: [], form: null };

function show(answer) {
  if (answer.question !== shown.answer?.question) showQuestion(answer.question);
  shown.answer = answer;
  settings.set("position", answer.parts[0].key);
  byId("position").textContent = `Answer ${answer.number} of ${answer.question.answers.length}`;
  const notes = answer.notes.map((note) => element("p", { className: "notice" }, note));
  byId("answer-notes").replaceChildren(...notes);
  const nothingHere = '<p class="blank">The student added nothing here.</p>';
  byId("work").innerHTML = cellsHtml(answer.work) || nothingHere;
  byId("other-box").hidden = answer.other.length === 0;
  if (answer.work.length === 0 || answer.wroteElsewhere) byId("other-box").open = true;
  showOtherWork();
  showForms(answer);
  say("");
  byId("answer").focus({ preventScroll: true });
  update();
  byId("answer").scrollTop = byId("form").scrollTop = 0;
  scrollTo(0, 0);
}

const cellsHtml = (numbers) => numbers.map((number) => data.cells[number]).join("");

function showOtherWork() {
  byId("other").innerHTML = byId("other-box").open ? cellsHtml(shown.answer.other) : "";
}

function showQuestion(question) {
  byId("questions").selectedIndex = data.questions.indexOf(question);
  byId("question").innerHTML = question.text;
  byId("background").innerHTML = question.background;
  byId("background-box").hidden = !question.background;
  byId("model").innerHTML = question.parts.map((part) => part.model).join("");
  byId("model-box").hidden = !byId("model").textContent.trim() && !byId("model").querySelector("img");
  byId("notes").innerHTML = question.notes.join("");
  byId("notes-box").hidden = question.notes.length === 0;
  byId("legend-items").hidden = question.parts.every((part) => part.items.length === 0);
  byId("reference").scrollTop = 0;
}

function showForms(answer) {
  let items = 0;
  shown.forms = answer.marks.map((mark) => {
    const form = new PartForm(mark, items);
    form.element.addEventListener("focusin", () => choosePart(form));
    items += mark.part.items.length;
    return form;
  });
  byId("parts").replaceChildren(...shown.forms.map((form) => form.element));
  choosePart(shown.forms.find((form) => !form.mark.isDone) ?? shown.forms[0]);
}

function choosePart(chosen) {
  shown.form = chosen;
  for (const form of shown.forms) {
    form.element.classList.toggle("chosen", form === chosen && shown.forms.length > 1);
  }
}

/** Bring the screen into line with the stored marks. */
function update() {
  shown.forms.forEach((form) => form.update());
  byId("flag").checked = Boolean(flaggedMark());
  byId("note").hidden = !flaggedMark();
  if (document.activeElement !== byId("note")) byId("note").value = flaggedMark()?.value.note ?? "";
  const marked = answers.filter(isMarked);
  Object.assign(byId("bar"), { max: answers.length, value: marked.length });
  byId("count").textContent = `${marked.length} of ${answers.length} marked`;
  data.questions.forEach((question, position) => {
    const done = marked.filter((answer) => answer.question === question).length;
    const label = `${question.title} (${done} of ${question.answers.length})`;
    byId("questions").options[position].textContent = label;
  });
  if (document.activeElement !== byId("marker")) byId("marker").value = settings.get("name") ?? "";
  byId("save").textContent = unsavedChanges() ? "Save marks (changed)" : "Save marks";
  byId("storage-warning").hidden = !storedMarks.isFailing && !settings.isFailing;
}

/** A refused mark must be corrected or given up first, so that it cannot go unnoticed. */
function mayLeave() {
  const refused = shown.forms.find((form) => form.isRefused);
  refused?.score.focus();
  return !refused;
}

function step(by) {
  const answer = answers[answers.indexOf(shown.answer) + by];
  if (answer && mayLeave()) show(answer);
}

function firstUnmarked(candidates) {
  return candidates.find((answer) => !isMarked(answer));
}

function goToNextUnmarked() {
  if (!mayLeave()) return;
  const waiting = shown.forms.find((form) => !form.mark.isDone);
  if (waiting) return askForMark(waiting);
  const here = answers.indexOf(shown.answer);
  const next = firstUnmarked([...answers.slice(here), ...answers.slice(0, here)]);
  const isForReview = answers.every((answer) => answer.parts.every((part) => part.optional));
  if (next) show(next);
  else if (isForReview && here + 1 < answers.length) step(1);
  else showFinished();
}

/** A dialog hands the focus back when it closes, and in a text box the keys would be typed. */
function showFinished() {
  byId("answer").focus({ preventScroll: true });
  update();
  byId("finished").showModal();
}

function askForMark(form) {
  const { title, items } = form.mark.part;
  choosePart(form);
  form.element.scrollIntoView({ block: "nearest" });
  if (items.length === 0) form.score.focus();
  else byId("answer").focus({ preventScroll: true });
  const how = items.length ? "Tick an item, press 0 to give nothing, or → to skip it." : "Type one.";
  say(`There is no mark for “${title}” yet. ${how}`, true);
}

function toggleFlag() {
  const flagged = shown.answer.marks.filter((mark) => mark.value.flagged);
  if (flagged.length === 0) shown.form.mark.change({ flagged: true, unflagged: false });
  flagged.forEach((mark) => mark.change({ flagged: false, unflagged: true }));
}

function flaggedMark() {
  return shown.answer.marks.find((mark) => mark.value.flagged);
}

function writeNote() {
  if (!flaggedMark()) toggleFlag();
  byId("note").focus();
}

function toggleSource() {
  byId("show-source").ariaPressed = byId("answer").classList.toggle("as-typed");
  byId("answer").focus({ preventScroll: true });
}

function openOverview() {
  if (!mayLeave()) return;
  const sections = data.questions.flatMap((question) => {
    const buttons = answers.filter((answer) => answer.question === question).map(overviewButton);
    return [element("h3", {}, question.title), element("div", { className: "grid" }, ...buttons)];
  });
  byId("overview-marks").replaceChildren(...sections);
  byId("overview").showModal();
  byId("overview").querySelector("[aria-current]").focus();
}

function overviewButton(answer) {
  const values = answer.marks.map((mark) => mark.value);
  const total = rounded(values.reduce((sum, value) => sum + value.score, 0));
  const isFlagged = values.some((value) => value.flagged);
  const text = (isMarked(answer) ? `${total}` : "–") + (isFlagged ? " ⚑" : "");
  const button = element("button", {}, element("small", {}, `${answer.number}`), text);
  const state = isMarked(answer) ? counted(total, "mark") : "not marked";
  button.ariaLabel = `Answer ${answer.number}: ${state}${isFlagged ? ", flagged" : ""}`;
  button.classList.toggle("done", isMarked(answer));
  if (answer === shown.answer) button.ariaCurrent = true;
  button.onclick = () => {
    byId("overview").close();
    show(answer);
  };
  return button;
}

function enlarge({ target }) {
  if (target.tagName !== "IMG" || target.closest("a[href]")) return;
  Object.assign(byId("enlarged"), { src: target.src, alt: target.alt });
  byId("picture").showModal();
}

function connectControls() {
  byId("questions").append(...data.questions.map(() => element("option")));
  byId("questions").onchange = ({ target }) => {
    const theirs = answers.filter(({ question }) => question === data.questions[target.selectedIndex]);
    show(firstUnmarked(theirs) ?? theirs[0]);
  };
  byId("marker").oninput = ({ target }) => settings.set("name", target.value);
  byId("previous").onclick = () => step(-1);
  byId("following").onclick = () => step(1);
  byId("next").onclick = goToNextUnmarked;
  byId("flag").onchange = toggleFlag;
  byId("note").oninput = ({ target }) => flaggedMark()?.change({ note: target.value });
  byId("show-source").onclick = toggleSource;
  byId("undo").onclick = undo;
  byId("other-box").ontoggle = showOtherWork;
  byId("answer").onclick = byId("reference").onclick = enlarge;
  byId("open-overview").onclick = openOverview;
  byId("open-help").onclick = () => byId("help").showModal();
  byId("save").onclick = () => {
    if (!mayLeave()) return;
    byId("answer").focus({ preventScroll: true });
    saveMarks();
  };
  byId("save-at-end").onclick = () => {
    byId("finished").close();
    saveMarks();
  };
  byId("load").onclick = () => byId("file").click();
  byId("file").onchange = async ({ target }) => {
    if (target.files.length) await loadMarks(target.files[0]);
    target.value = "";
    byId("answer").focus({ preventScroll: true });
  };
  for (const button of document.querySelectorAll("dialog .close")) {
    button.onclick = () => button.closest("dialog").close();
  }
}

addEventListener("marked", () => {
  say("");
  update();
});
addEventListener("storage", update); // from another tab
addEventListener("focus", update);
addEventListener("beforeunload", (event) => {
  if (storedMarks.isFailing && unsavedChanges()) event.preventDefault();
});

connectControls();
if (matchMedia("(max-width: 69.99rem)").matches) {
  byId("question-box").open = byId("model-box").open = false; // they would push the answer down
}
const leftAt = answers.find((answer) => answer.parts[0].key === settings.get("position"));
show(leftAt ?? firstUnmarked(answers) ?? answers[0]);
