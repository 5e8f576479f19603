import { link, pin, reopen } from "../address.js";
import { get, may, post, query } from "../api.js";
import { bars } from "../chart.js";
import { awaited, badge, button, card, el, failure, figures, folded, message, note, pair, row, simulated } from "../dom.js";
import { day, percent, whole } from "../format.js";
import { question, select } from "../forms.js";
import { remark, t } from "../language.js";
import { table } from "../tables.js";
import { reportCharts, reportTable } from "./report.js";

export const title = t("Models");
export const about = t("Is each model good, and is it still? Retrain it, compare versions, or roll it back.");
export const views = { versions: [title, render] };

const TASKS = [["fares", t("Fares")], ["delay", t("Delays")], ["flow", t("Flow")], ["cards", t("Cards")]];
const POLL_MS = 700;

/** What the last action came to. It is shown once, when the page has opened again. */
let news = null;

async function render(asked) {
  const [{ tasks }, isAdmin] = await Promise.all([get("health"), may("admin")]);
  if (!tasks) await get("models");
  pin(asked, { task: asked.task ?? TASKS.find(([name]) => tasks[name].version)?.[0] ?? "fares" });
  const { task } = asked;
  const health = tasks[task];
  const [versions, jobs] = isAdmin ? await Promise.all([get("models").then((all) => all[task]), get("jobs")]) : [[], []];
  const running = jobs.filter((job) => isOpen(job) && [task, "all"].includes(job.task));
  const told = news;
  news = null;
  return [
    question(select(t("Task"), "task", task, TASKS), t("Show")),
    !isAdmin && message(t("To retrain, promote and roll back, enter the admin key at the top of the page.")),
    isAdmin && (running.length ? progress(running) : controls(task, versions)),
    told,
    health.problem && message(remark(health.problem), "bad"),
    health.version ? await describe(task, health) : awaited(t("No model is live yet. Upload data, then retrain.")),
    asked.compare && isAdmin && (await compared(task, asked.compare).catch(failure)),
    versions.length > 0 && card(null, versionTable(task, versions)),
  ];
}

const isOpen = (job) => ["queued", "running"].includes(job.state);

async function act(work) {
  news = await work().catch(failure);
  reopen();
}

function controls(task, versions) {
  const expected = versions.find((each) => each.live)?.version;
  const rollBack = async () => message(t("{0} is live again.", (await post(`models/${task}/rollback`, { expected })).live), "good");
  return row(
    button(t("Retrain"), () => act(async () => void (await post("retrain", { task })))),
    versions.length > 1 && button(t("Roll back"), () => act(rollBack)),
  );
}

function progress(jobs) {
  const [bar, step] = [el("progress"), el("span")];
  const cancel = () => Promise.allSettled(jobs.map((job) => post(`jobs/${job.id}/cancel`)));
  const element = row(bar, step, button(t("Cancel"), cancel));
  async function follow(job) {
    bar.value = job.progress;
    step.textContent = remark(job.step) ?? t("Waiting…");
    if (!isOpen(job)) return act(async () => outcomeOf(job));
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    if (element.isConnected || document.querySelector("[aria-busy=true]")) follow(await get(`jobs/${job.id}`).catch(() => job));
  }
  follow(jobs.at(-1));
  return element;
}

function outcomeOf(job) {
  if (job.state === "cancelled") return message(t("The job was cancelled."));
  const told = ({ version, passed_gate: isLive, gate }) =>
    message(`${isLive ? t("{0} is live.", version) : t("{0} is kept, but not live.", version)} ${remark(gate)}`, isLive ? "good" : "warn");
  return [job.error && message(remark(job.error), "bad"), job.result?.map(told)];
}

const verdict = (error) =>
  error < 0.995 ? t("{0} less error than the baseline", percent(1 - error)) : error > 1.005 ? t("Worse than the baseline") : t("As good as the baseline");
const beside = (name, error) => error != null && [name, error, error < 1 ? "good" : "bad"];

async function describe(task, health) {
  const { report, notes, error_vs_baseline: error } = await get(`models/${task}/report`);
  const { forecasts, error_vs_baseline: since, advice } = health.track_record ?? {};
  const errors = [[t("Baseline"), 1, "plain"], beside(t("In its backtest"), error), beside(t("Since training"), since)].filter(Boolean);
  return [
    card(
      null,
      row(el("h2", {}, `${health.method} · ${health.version}`), simulated(health.simulated), health.feed_stopped && badge(t("No recent data"), "warn")),
      figures(
        [t("Is it good?"), error == null ? t("Untested: too little history") : verdict(error)],
        [t("Is it still?"), since == null ? t("No news yet") : `${verdict(since)} (${t("{0} forecasts", whole(forecasts))})`],
        [t("Trained through"), day(health.trained_through)],
        [t("Newest data"), health.newest_data && day(health.newest_data)],
      ),
      errors.length > 1 && bars(t("Error, where the baseline’s is 1"), errors),
      advice?.waited > 0 && bars(t("The advice since training, for {0} who waited", whole(advice.waited)), adviceRecord(advice), (share) => percent(share, 1)),
    ),
    pair(reportCharts(report, health.method).map((chart) => card(null, chart))),
    card(null, folded(t("The backtest in full"), notes.map(remark).map(note), report.map(reportTable))),
  ];
}

const adviceRecord = (record) => [
  [t("Saving, as stated"), record.stated_saving, "plain"],
  [t("Saving, as it happened"), record.saving],
  [t("Paid more, as stated"), record.stated_paid_more, "plain"],
  [t("Paid more, as it happened"), record.paid_more],
];

async function compared(task, version) {
  const { versions, since, forecasts, error_vs_baseline: errors } = await get(`models/${task}/compare?${query({ version })}`);
  const chart = (label, values) => bars(label, [[t("Baseline"), 1, "plain"], ...versions.map((each, n) => beside(each.version, values[n])).filter(Boolean)]);
  return card(
    t("Two versions compared"),
    forecasts ? chart(t("On the same {0} forecasts since {1}", whole(forecasts), day(since)), errors) : note(t("Too little is new to test both on the same forecasts.")),
    chart(t("Each in its own backtest"), versions.map((each) => each.error_vs_baseline)),
  );
}

function versionTable(task, versions) {
  const promote = (version) => act(async () => message(t("{0} is live.", (await post(`models/${task}/promote`, { version })).live), "good"));
  const actions = ({ version }) =>
    row(button(t("Promote"), () => promote(version), "quiet small"), el("a", { href: link({ task, compare: version }) }, t("Compare")));
  return table(t("Versions"), versions, [
    [t("Version"), "version"],
    [t("Live"), "live", (isLive, each) => (isLive ? badge(t("Live"), "good") : actions(each))],
    [t("Method"), "method"],
    [t("Error, where the baseline’s is 1"), "error_vs_baseline"],
    [t("Gate"), "gate", remark],
  ]);
}
