# Whole fits, beside depmixS4.

# hmmkit's default fit, with all its starts, against one random start of depmixS4.
default_fit_case <- function(family, n_states, n_rows, width = 1) {
  job <- new_job(family, n_states, n_rows, width)
  data <- data.frame(y = if (family == "categorical") factor(job$y) else job$y)
  list(
    title = paste("Default fit,", job$shape), job = job, data = data,
    fit = function() hmm_fit(y ~ 1, data, n_states = n_states, family = family)
  )
}

# Both packages start from the same plain model, with the covariate's effects at zero.
covariate_fit_case <- function(n_rows) {
  job <- new_job("normal", 2, n_rows)
  x <- stats::rnorm(n_rows)
  data <- data.frame(y = draw_observations("normal", job$emission, draw_pulled_states(2, x)), x = x)
  list(
    title = paste("Transition covariate, same start,", job$shape), job = job, data = data,
    transition = ~x, fit = function() hmm_fit(hmmkit_model(job), data, transition = ~x)
  )
}

# Animal movement, which depmixS4 has no families for.
movement_fit_case <- function(n_rows) {
  data <- data.frame(x1 = stats::rnorm(n_rows), x2 = stats::rnorm(n_rows))
  states <- draw_pulled_states(3, 0.8 * data$x1 - 0.5 * data$x2)
  data$step <- stats::rgamma(n_rows, c(1.5, 3, 6)[states], c(10, 3, 1.5)[states])
  turn <- stats::rnorm(n_rows, c(pi, 0, 0)[states], c(1.5, 1, 0.4)[states])
  data$angle <- atan2(sin(turn), cos(turn))
  list(
    title = paste("Default fit, gamma and von Mises: 3 states, 2 covariates,", count_text(n_rows)),
    fit = function() {
      hmm_fit(
        list(step ~ 1, angle ~ 1), data,
        n_states = 3, family = c("gamma", "vonmises"), transition = ~ x1 + x2
      )
    }
  )
}

fit_cases <- function() {
  list(
    default_fit_case("normal", 2, 3000),
    default_fit_case("normal", 3, 3000),
    default_fit_case("poisson", 3, 3000),
    default_fit_case("categorical", 2, 3000, width = 6),
    default_fit_case("normal", 3, 3e4),
    covariate_fit_case(1e5),
    movement_fit_case(1.5e5)
  )
}

fit_with_depmix <- function(case) {
  file <- tempfile()
  saveRDS(case[names(case) %in% c("job", "data", "transition")], file)
  if (run_command(c(peer_r_command(), "bench/engines/depmix-fit.R", file)) == 0) readRDS(file)
}

time_fit_case <- function(case) {
  ours <- in_child(function() {
    timing <- best_time(function() {
      set.seed(1)
      case$fit()
    })
    list(seconds = timing$seconds, loglik = timing$value$loglik)
  }, timeout = 600)
  theirs <- if (!is.null(case$job)) fit_with_depmix(case)
  data.frame(
    case = case$title, hmmkit_s = or_na(ours$seconds), depmixS4_s = or_na(theirs$seconds),
    ratio = or_na(theirs$seconds) / or_na(ours$seconds),
    loglik_gain = or_na(ours$loglik) - or_na(theirs$loglik), problem = ours$problem
  )
}

bench_fits <- function() {
  set.seed(1)
  table <- bind_rows(lapply(fit_cases(), time_fit_case))
  # Both packages stop a little short of the maximum.
  table$problem[which(table$loglik_gain < -0.05)] <- "depmixS4 found a higher maximum"
  write_report("fits", "Whole fits", table, paste(
    "A default fit includes all of hmmkit's starts. Beside it is the median time of three single",
    "random starts of depmixS4. The gain is hmmkit's log-likelihood less depmixS4's best."
  ))
  all(table$problem == "")
}
