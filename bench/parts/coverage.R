# How often the default 95% intervals hold the true parameter, on data drawn from known models.

coverage_models <- function() {
  moves <- rbind(c(0.9, 0.1), c(0.2, 0.8))
  emissions <- list(
    normal = emit_normal(c(0, 3), c(1, 1.5)),
    poisson = emit_poisson(c(2, 9)),
    negbinomial = emit_negbinomial(size = c(5, 10), mu = c(2, 20)),
    gamma = emit_gamma(shape = c(2, 6), rate = c(4, 2), zero_mass = c(0.2, 0.1)),
    mvnormal = emit_mvnormal(rbind(0:1, 3:2), list(diag(2), diag(2) + 0.5))
  )
  lapply(emissions, hmm_model, transition = moves, initial = "stationary")
}

plain_coverage_case <- function(model, family, n_rows) {
  list(truth = coef(model), fit = function() {
    drawn <- simulate(model, n = n_rows)[-(1:2)]
    y <- drop(as.matrix(drawn))
    suppressMessages(hmm_fit(y, n_states = 2, family = family, initial = "stationary"))
  })
}

# Any fit of the right form becomes the truth, and new responses are drawn from it.
covariate_coverage_case <- function(n_rows) {
  data <- data.frame(x = stats::rnorm(n_rows))
  data$y <- stats::rnorm(n_rows, 4 * draw_pulled_states(2, data$x) + 0.5 * data$x)
  fit_to <- function(data) {
    hmm_fit(y ~ x, data, n_states = 2, transition = ~x, initial = c(0.5, 0.5))
  }
  truth <- fit_to(data)
  list(truth = coef(truth), fit = function() fit_to(replace(data, "y", simulate(truth)$y)))
}

measure_coverage <- function(case, name, n_sets) {
  covered <- replicate(n_sets, {
    fit <- case$fit()
    bounds <- suppressMessages(confint(fit))
    bounds <- bounds[!startsWith(rownames(bounds), "initial"), ]
    truth <- case$truth[match(rownames(bounds), names(coef(fit)))]
    # An interval that is missing counts as a miss.
    (bounds[, 1] <= truth & truth <= bounds[, 2]) %in% TRUE
  })
  percent <- 100 * rowMeans(covered)
  data.frame(
    model = name, parameters = length(percent), mean_percent = mean(percent),
    lowest = min(percent), highest = max(percent)
  )
}

bench_coverage <- function(n_sets = 500, n_rows = 1000) {
  set.seed(1)
  models <- coverage_models()
  cases <- c(
    Map(plain_coverage_case, models, names(models), n_rows),
    list("normal with covariates" = covariate_coverage_case(n_rows))
  )
  table <- bind_rows(Map(measure_coverage, cases, names(cases), n_sets))
  write_report("coverage", "Coverage of 95% intervals", table, paste(
    "Two states and default fits, on", n_sets, "data sets of", count_text(n_rows), "rows."
  ))
  TRUE
}
