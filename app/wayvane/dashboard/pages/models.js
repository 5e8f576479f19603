import { get, post, send } from "../api.js";
import { asking, badge, button, card, el, figures, input, message, note, region, row, select, table } from "../dom.js";
import { number } from "../format.js";

export const title = "Models";
export const about = "How each model did beside its baseline, and the controls to feed, retrain and roll it back.";

const KINDS = ["fares", "flights", "weather", "flow", "cards", "card-totals"];
const POLL_MS = 700;

export async function render() {
  const { tasks } = await get("health");
  if (!tasks) return message("This needs a key. Enter it at the top of the page.", "bad");
  const admin = await get("models").then(() => true, () => false);
  const first = Object.keys(tasks).find((name) => tasks[name].version);
  return [
    !admin && message("To upload, retrain, promote and roll back, enter the admin key at the top of the page."),
    asking([select("Task", "task", Object.keys(tasks), first)], "Show", ({ task }) => taskPanel(task, admin)),
    admin && uploading(),
  ];
}

function taskPanel(task, admin) {
  const [state, activity] = [region(), region()];
  const shown = { version: null };
  const reload = () => state.show(async () => describe(task, admin, act, shown));
  const act = (work) => activity.show(async () => [await work(), void reload()]);
  reload();
  const controls = row(
    button("Retrain", () => act(() => retrain(task, activity))),
    button("Roll back", () => act(() => rollBack(task, shown.version))),
  );
  return [admin && controls, activity, state];
}

async function rollBack(task, expected) {
  return message(`${(await post(`models/${task}/rollback`, { expected })).live} is live again.`, "good");
}

async function describe(task, admin, act, shown) {
  const health = (await get("health")).tasks[task];
  const versions = admin ? (await get("models"))[task] : [];
  shown.version = versions.find((each) => each.live)?.version ?? null;
  const history = versions.length > 0 && card("Versions", versionTable(task, versions, act));
  if (!health.version) return [message(health.problem ?? `No ${task} model is live. Upload data, then retrain.`), history];
  const { report, notes, error_vs_baseline: error } = await get(`models/${task}/report`);
  const record = health.track_record;
  return [
    card(
      null,
      row(
        el("h2", {}, `Version ${health.version}`),
        health.simulated && badge("Simulated data", "warn"),
        health.feed_stopped && badge("No recent data", "warn"),
        record?.worse_than_baseline && badge("Worse than its baseline", "bad"),
      ),
      health.problem && message(health.problem, "bad"),
      figures({
        Method: health.method,
        "Error, where the baseline’s is 1": number(error),
        "The same since training": record?.forecasts ? `${number(record.error_vs_baseline)} in ${number(record.forecasts)}` : "No news yet",
        "Trained through": health.trained_through.slice(0, 10),
        "Newest data": health.newest_data ?? "None",
      }),
      notes.map(note),
    ),
    report.map(({ title, rows }) => card(title, table(rows, title))),
    history,
  ];
}

function versionTable(task, versions, act) {
  const promote = (version) => act(async () => message(`${(await post(`models/${task}/promote`, { version })).live} is live.`, "good"));
  const rows = versions.map((each) => ({
    Version: each.version,
    State: each.live ? badge("Live", "good") : button("Promote", () => promote(each.version)),
    Method: each.method,
    "Error vs baseline": each.error_vs_baseline,
    Gate: each.gate,
  }));
  return table(rows, "Versions");
}

async function retrain(task, activity) {
  let job = await post("retrain", { task });
  const [bar, step] = [el("progress"), el("span")];
  activity.replaceChildren(row(bar, step, button("Cancel", () => post(`jobs/${job.id}/cancel`))));
  activity.ariaBusy = "false";
  while (["queued", "running"].includes(job.state) && activity.isConnected) {
    bar.value = job.progress;
    step.textContent = job.step ?? (job.state === "queued" ? "Waiting for a worker…" : "Starting…");
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    job = await get(`jobs/${job.id}`);
  }
  if (job.state !== "succeeded") return message(job.error ?? "The job was cancelled.", job.error ? "bad" : "");
  const [{ version, passed_gate: live, gate }] = job.result;
  return message(`${version} is ${live ? "live" : "kept, but not live"}. ${gate}`, live ? "good" : "warn");
}

function uploading() {
  const fields = [
    select("Kind", "kind", KINDS),
    input("File", "file", { type: "file", required: true }),
    input("Options", "options", { placeholder: "set=currency=EUR&date_order=dmy", size: 32 }),
  ];
  async function upload({ kind, file, options }) {
    const report = await (await send(`data/${kind}?${new URLSearchParams(options)}`, { method: "POST", body: file })).json();
    const counts = ["added", "updated", "unchanged", "skipped", "rejected"].map((name) => `${number(report[name])} ${name}`);
    return message(`${number(report.rows_read)} rows read: ${counts.join(", ")}.`, report.rejected ? "warn" : "good");
  }
  return card("Upload data", asking(fields, "Upload", upload, { atOnce: false }));
}
