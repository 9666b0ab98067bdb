# For tuning: hmmkit alone, against the jobs, times and answers saved by the last full run.

bench_quick <- function(part) {
  race <- race_hmmkit(saved_race(part), hmmkit_engines()[c("hmmkit", "one_thread")])
  warning <- paste0(
    "**For tuning only.** The peers were not run: their times are from ",
    format(race$date, "%Y-%m-%d %H:%M"), ". Quote only a full run."
  )
  report_race(paste0("quick-", part), paste("Quick re-timing:", part), race, notes = warning)
}
