# Six fixed shapes by four operations.

grid_jobs <- function() {
  list(
    new_job("categorical", 2, 1e6, width = 4),
    new_job("categorical", 4, 1e6, width = 4),
    new_job("categorical", 16, 2e5, width = 32),
    new_job("categorical", 8, rep(100, 1e4), width = 16),
    new_job("categorical", 128, 2e4, width = 256),
    new_job("normal", 3, 1e6)
  )
}

describe_limits <- function(limits) {
  sprintf(
    paste(
      "The last columns give the least time that the machine allows, as a share of hmmkit's.",
      "Its measured peaks are %.1f billion multiply-adds a second, %.1f GB/s read and %.1f GB/s",
      "written to fresh memory. A sweep is N^2 multiply-adds a step; smoothing takes two sweeps",
      "and EM three. Memory counts the data read once and the result written once."
    ),
    limits$multiply_adds / 1e9, limits$read / 1e9, limits$write / 1e9
  )
}

bench_grid <- function(seed = 1) {
  set.seed(seed)
  jobs <- grid_jobs()
  race <- run_race("grid", jobs, seed)
  limits <- machine_limits()
  least <- mapply(least_seconds, jobs[race$cells$job], race$cells$operation, list(limits))
  table <- race_table(race)
  table$limit <- rownames(least)[apply(least, 2, which.max)]
  table$percent_of_limit <- 100 * apply(least, 2, max) / (table$hmmkit_ms / 1e3)
  save_ratio_chart(table, results_file("grid.png"))
  report_race("grid", "The grid", race, table, describe_limits(limits))
}
