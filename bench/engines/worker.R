# Usage: Rscript worker.R PACKAGE ENGINE FOLDER [THREADS]
#
# Times one R package on the cells of its plan (see lib/exchange.R). PACKAGE.R defines
# `runners(job)`, which returns a `runner()` for each operation that the package offers on the job.

# `run()` is timed. `answer()` puts its value in the common form, off the clock: a log-likelihood,
# T x N posteriors, a path, or the transition matrix that EM reaches.
runner <- function(run, answer = identity) list(run = run, answer = answer)

# Whether a peer is out of the running, from its times on growing heads of the data: it already
# takes longer than the best peer took on all of them, or its growth points to thrice that.
is_behind <- function(seconds, sizes, n_steps, to_beat) {
  last <- length(seconds)
  per_step <- if (last > 1) diff(seconds)[last - 1] / diff(sizes)[last - 1] else NA
  isTRUE(seconds[last] > to_beat) || isTRUE(per_step * n_steps > 3 * to_beat)
}

# The rows of `plan` in which the package is still in the running after trials on the heads.
still_running <- function(job, plan) {
  n_steps <- NROW(job$y)
  sizes <- ceiling(n_steps / c(64, 8))
  seconds <- matrix(NA_real_, nrow(plan), length(sizes))
  running <- rep(TRUE, nrow(plan))
  for (trial in seq_along(sizes)) {
    rows <- which(running & is.finite(plan$to_beat))
    offered <- if (length(rows) > 0) runners(job_head(job, sizes[trial]))
    for (row in rows[plan$operation[rows] %in% names(offered)]) {
      operation <- plan$operation[row]
      # EM can fail on a head too short to visit every state, which says nothing of its speed.
      seconds[row, trial] <- tryCatch(
        seconds_for(offered[[operation]]$run) / repetitions(operation),
        error = function(error) NA
      )
      running[row] <- !is_behind(seconds[row, 1:trial], sizes[1:trial], n_steps, plan$to_beat[row])
    }
  }
  running
}

repetitions <- function(operation) if (operation == "em") em_iterations else 1

time_cell <- function(offered, job, cell, answer_file) {
  chosen <- offered[[cell$operation]]
  if (is.null(chosen)) {
    return(list(seconds = NA, status = "not offered"))
  }
  count <- repetitions(cell$operation)
  timing <- best_time(chosen$run, too_slow = min(1.5 * cell$to_beat * count, 2))
  answer <- chosen$answer(timing$value)
  write_doubles(
    if (cell$operation == "smooth") answer[compared_rows(job), ] else answer, answer_file
  )
  list(seconds = timing$seconds / count, status = "ok")
}

time_job <- function(plan, engine, folder) {
  job <- read_job(plan$job[1], folder)
  times <- cbind(plan[c("job", "operation")], seconds = NA_real_, status = "behind")
  running <- which(still_running(job, plan))
  # Built at first use, so that a failure to build is recorded against the cell.
  delayedAssign("offered", runners(job))
  for (row in running) {
    answer_file <- exchange_file(folder, engine, plan$job[row], plan$operation[row])
    times[row, c("seconds", "status")] <- tryCatch(
      time_cell(offered, job, plan[row, ], answer_file),
      error = function(error) list(NA, one_line(error))
    )
  }
  times
}

arguments <- commandArgs(trailingOnly = TRUE)
package <- arguments[1]
engine <- arguments[2]
folder <- arguments[3]
threads <- if (!is.na(arguments[4])) as.integer(arguments[4])

for (file in list.files("bench/lib", full.names = TRUE)) {
  source(file)
}
suppressPackageStartupMessages(library(package, character.only = TRUE))
source(file.path("bench/engines", paste0(package, ".R")))

plan <- utils::read.csv(exchange_file(folder, engine, "plan.csv"))
# Peers print their progress, and warn that five iterations did not converge.
sink(nullfile())
times <- suppressWarnings(suppressMessages(lapply(split(plan, plan$job), time_job, engine, folder)))
utils::write.csv(bind_rows(times), exchange_file(folder, engine, "times.csv"), row.names = FALSE)
writeLines(format(utils::packageVersion(package)), exchange_file(folder, engine, "version"))
