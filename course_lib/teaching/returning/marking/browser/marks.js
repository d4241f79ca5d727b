// The rules for a mark.
"use strict";

const DISPUTED = "disputed"; // see answers.py
const latest = (history) => history[history.length - 1];
const rounded = (number) => Math.round(number * 1e6) / 1e6;

function newVersion() {
  const bytes = crypto.getRandomValues(new Uint8Array(6));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** The number in text such as "2.5", "2,5" or "2½", or NaN. */
function readNumber(text) {
  const decimal = text.trim().replace(",", ".").replace(/ ?½$/, ".5");
  return /^(\d+\.?\d*|\.\d+)$/.test(decimal) ? Number(decimal) : NaN;
}

/** The mark of one cell of one student's answer. */
class Mark {
  /** `part` has the cell's rubric, and `state` what the gradebook had for this answer. */
  constructor(part, state) {
    this.part = part;
    this.state = state;
  }

  /** The marker's own entry, unless the gradebook had taken that in when this page was made. */
  get #own() {
    const entry = storedMarks.get(this.state.key);
    return entry && !this.state.start.history.includes(latest(entry.history)) ? entry : null;
  }

  /** Its score, the positions of the items ticked, its comment and its flag. */
  get value() {
    const own = this.#own;
    const { flagged = false, unflagged = false, note = "" } = storedMarks.get(this.state.key) ?? {};
    if (!own) return { ...this.state.start, flagged, unflagged, note };
    return own.rubric === this.part.rubric ? own : { ...own, ticked: null };
  }

  get isDone() {
    return this.state.optional || this.value.score !== null;
  }

  /** What the ticks earn, or null if the mark was only typed. */
  get earned() {
    const { ticked } = this.value;
    return ticked && this.#worth(ticked);
  }

  /** Any adjustment that the marker made to the ticks' sum is kept. */
  toggle(position) {
    const { ticked, score } = this.value;
    const adjustment = ticked && score !== null ? score - this.earned : 0;
    const items = new Set(ticked);
    if (!items.delete(position)) items.add(position);
    if (items.size === 0 && adjustment <= 0) return this.clear();
    const now = [...items].sort((a, b) => a - b);
    this.change({ ticked: now, score: this.#withinRange(this.#worth(now) + adjustment) });
  }

  giveAll() {
    this.change({ ticked: this.#ifItems([...this.part.items.keys()]), score: this.part.points });
  }

  giveNothing() {
    this.change({ ticked: this.#ifItems([]), score: 0 });
  }

  clear() {
    this.change({ ticked: null, score: null });
  }

  isInRange(score) {
    return score >= 0 && score <= this.part.points;
  }

  /**
   * Every change is a new version. Those that were saved in a file stay in the history.
   *
   * The gradebook's versions join it, and so are overruled, only if the marker starts from them or
   * `isMarking`: acts on the mark itself, which they can do only with the answer on the screen.
   */
  change(changes, isMarking = "score" in changes) {
    const own = this.#own;
    rememberChange(this, this.#wayBack());
    // Until they are replaced, ticks stay with the rubric that they were given under.
    const before = own && !("ticked" in changes) ? own : { ...this.value, rubric: this.part.rubric };
    const { score, ticked, comment, flagged, unflagged, note, rubric } = { ...before, ...changes };
    const earlier = own ? own.history.slice(0, own.saved ? undefined : -1) : [];
    const inView = [...this.state.start.history, ...earlier.filter((version) => version !== DISPUTED)];
    const history = [...new Set(isMarking || !own ? inView : earlier), newVersion()];
    const part = this.part.id;
    const commented = own?.comment ? own.commented : Date.now();
    const entry = { score, ticked, comment, flagged, unflagged, note, rubric, history, part, commented };
    storedMarks.set(this.state.key, entry);
    dispatchEvent(new Event("marked"));
  }

  /** A function that restores the present value. It leaves no trace, unless a file has the change. */
  #wayBack() {
    const { key } = this.state;
    const [entry, value, saves] = [storedMarks.get(key), this.#own ?? this.value, settings.get("saves")];
    return () => {
      if (settings.get("saves") === saves) storedMarks.set(key, entry);
      else this.change({ note: "", ...value, unflagged: value.unflagged || this.value.flagged }, false);
    };
  }

  #worth(ticked) {
    return rounded(ticked.reduce((sum, position) => sum + this.part.items[position].marks, 0));
  }

  #withinRange(score) {
    return Math.min(Math.max(rounded(score), 0), this.part.points);
  }

  #ifItems(ticked) {
    return this.part.items.length ? ticked : null;
  }
}

/** Every answer on the page, in order, each with the marks of its parts. */
const answers = data.questions.flatMap((question) =>
  question.answers.map((answer, position) => ({
    ...answer,
    question,
    number: position + 1,
    marks: answer.parts.map((state, i) => new Mark(question.parts[i], state)),
  })),
);

const isMarked = (answer) => answer.marks.every((mark) => mark.isDone);

const marksByKey = new Map(answers.flatMap(({ marks }) => marks.map((mark) => [mark.state.key, mark])));
