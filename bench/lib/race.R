# A race times every engine on the same cells, a cell being one operation on one job.

race_folder <- function(part) results_file("work", part)

job_cells <- function(jobs) {
  bind_rows(Map(function(job, index) {
    data.frame(job = index, shape = job$shape, operation = job$timed, chain = job$chain)
  }, jobs, seq_along(jobs)))
}

# For each cell, the row of `times` with the fastest finish, or a row of NA.
fastest <- function(cells, times) {
  finished <- times[times$status == "ok", ]
  finished <- finished[order(finished$seconds), ]
  finished[match(paste(cells$job, cells$operation), paste(finished$job, finished$operation)), ]
}

race_peers <- function(cells, folder, stop_when_behind) {
  engines <- peer_engines()
  times <- NULL
  for (name in names(engines)) {
    best <- if (stop_when_behind && !is.null(times)) fastest(cells, times)$seconds else NA
    plan <- cbind(cells[c("job", "operation")], to_beat = ifelse(is.na(best), Inf, best))
    # Scaling loses states on left-right chains, and logs are slower on all the others.
    entered <- (cells$chain == "left-right") == (name == "hmmlearn_log")
    if (any(entered)) {
      times <- rbind(times, run_engine(name, engines[[name]], plan[entered, ], folder))
    }
  }
  times
}

race_hmmkit <- function(race, engines) {
  plan <- cbind(race$cells[c("job", "operation")], to_beat = Inf)
  race$ours <- bind_rows(Map(run_engine, names(engines), engines, list(plan), race$folder))
  jobs <- lapply(unique(race$cells$job), read_job, race$folder)
  race$times <- compare_answers(rbind(race$ours, race$peers), jobs, race$folder)
  race
}

run_race <- function(part, jobs, seed, engines = hmmkit_engines(), stop_when_behind = TRUE) {
  folder <- race_folder(part)
  unlink(folder, recursive = TRUE)
  dir.create(folder, recursive = TRUE)
  Map(write_job, jobs, seq_along(jobs), folder)
  race <- list(folder = folder, seed = seed, date = Sys.time(), cells = job_cells(jobs))
  race$peers <- race_peers(race$cells, folder, stop_when_behind)
  saveRDS(race, file.path(folder, "race.rds"))
  race_hmmkit(race, engines)
}

saved_race <- function(part) {
  path <- file.path(race_folder(part), "race.rds")
  if (!file.exists(path)) {
    stop("There are no saved times. Run `make bench PARTS=", part, "` first.", call. = FALSE)
  }
  readRDS(path)
}
