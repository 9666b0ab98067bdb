# Every engine on tiny jobs of every kind, none stopped early: a test of the runners and answers.

bench_agree <- function(seed = 1) {
  set.seed(seed)
  jobs <- list(
    new_job("categorical", 3, 400, width = 5),
    new_job("categorical", 3, rep(50, 8), width = 5),
    new_job("categorical", 2, c(150, 2, 250), width = 4),
    new_job("categorical", 3, 400, width = 5, chain = "left-right"),
    new_job("normal", 3, 400),
    new_job("poisson", 2, 400),
    new_job("mvnormal", 2, 400, width = 3)
  )
  race <- run_race("agree", jobs, seed, stop_when_behind = FALSE)
  report_race("agree", "Agreement on tiny jobs", race)
}
