# Every exported function and family, once on small data and once on large. To add one, add a line.

function_sizes <- c(small = 200, large = 2e5)

# Built at first use, inside the child that times a call, so that a failure spoils only that call.
function_inputs <- alist(
  A = textbook_inputs()$A,
  B = textbook_inputs()$B,
  pi = textbook_inputs()$pi,
  O = sample(colnames(B), n, replace = TRUE),
  enumerable = O[seq_len(if (n > 1000) 12 else 3)],
  job = new_job("normal", 3, n),
  y = job$y,
  rows = data.frame(y = y, x = stats::rnorm(n)),
  some_states = replace(job$states, stats::runif(n) < 0.9, NA),
  model = hmmkit_model(job),
  fit = hmm_fit(model, y),
  smaller_fit = hmm_fit(y, n_states = 2, n_starts = 1),
  covariate_fit = hmm_fit(y ~ x, rows, n_states = 3, transition = ~x, n_starts = 1),
  stream = hmm_stream(model),
  lagged_stream = hmm_stream(model, lag = 10)
)

function_calls <- alist(
  hmm_forward(A, B, pi, O), hmm_backward(A, B, pi, O), hmm_posterior(A, B, pi, O),
  hmm_viterbi(A, B, pi, O), hmm_enumerate(A, B, pi, enumerable),
  hmm_baum_welch(A, B, pi, O, max_iter = 10, tol = 0),
  hmm_model(A, emit_categorical(B), pi), hmm_stationary(model), simulate(model, n = n),
  hmm_filter(model, y), hmm_decode(model, y, method = "posterior"),
  hmm_best_paths(model, y, k = 5), hmm_sample_paths(model, y, n = 10),
  hmm_segments(model, y), hmm_last_fit(), hmm_family("poisson", zero_mass = TRUE),
  hmm_forecast(model, y, h = 10), hmm_stream(model), update(stream, y), update(lagged_stream, y),
  hmm_fit(y, n_states = 3), hmm_fit(model, y), hmm_fit(model, y, method = "viterbi"),
  hmm_fit(y, n_states = 3, initial = "stationary"), hmm_fit(y, n_states = 3, tied = "sd"),
  hmm_fit(y, n_states = 3, known_states = some_states), hmm_fit(y ~ x, rows, n_states = 3),
  hmm_fit(y ~ 1, rows, n_states = 3, transition = ~x), hmm_fit(y ~ 1, rows, n_states = 3, ar = 1),
  hmm_select(y, n_states = 1:4),
  print(fit), summary(fit), coef(fit), vcov(fit), confint(fit), logLik(fit), AIC(fit), BIC(fit),
  nobs(fit), predict(fit), fitted(fit), residuals(fit), update(fit, max_iter = 1),
  anova(smaller_fit, fit), plot(fit), generics::tidy(fit), generics::glance(fit),
  generics::augment(fit), hmm_smooth(covariate_fit), vcov(covariate_fit)
)

family_emissions <- alist(
  categorical = emit_categorical(random_rows(3, 6)),
  normal = emit_normal(mean = c(0, 2, 4), sd = c(1, 1, 1)),
  mvnormal = emit_mvnormal(mean = diag(3, 3), sigma = rep(list(diag(3) + 0.3), 3)),
  poisson = emit_poisson(lambda = c(1, 6, 20)),
  binomial = emit_binomial(size = 20, prob = c(0.2, 0.5, 0.8)),
  negbinomial = emit_negbinomial(size = c(2, 5, 10), mu = c(1, 8, 30)),
  gamma = emit_gamma(shape = c(2, 5, 10), rate = c(4, 2, 1)),
  lognormal = emit_lognormal(meanlog = c(0, 1, 2), sdlog = c(0.4, 0.4, 0.4)),
  weibull = emit_weibull(shape = c(1.5, 3, 5), scale = c(1, 4, 9)),
  beta = emit_beta(shape1 = c(2, 8, 12), shape2 = c(12, 8, 2)),
  t = emit_t(df = c(4, 6, 8), location = c(0, 3, 6), scale = c(1, 1, 1)),
  vonmises = emit_vonmises(mu = c(-2, 0, 2), kappa = c(2, 4, 8)),
  normal_mixture = emit_normal_mixture(
    weight = matrix(0.5, 3, 2), mean = cbind(c(0, 4, 8), c(2, 6, 10)), sd = matrix(0.7, 3, 2)
  ),
  mvnormal_mixture = emit_mvnormal_mixture(
    weight = matrix(0.5, 3, 2), mean = array(c(2 * 0:5, 3 * 5:0), c(3, 2, 2)),
    sigma = rep(list(list(diag(2), diag(2))), 3)
  ),
  custom = emit_custom(
    parameters = list(rate = c(0.1, 1, 10)),
    log_density = function(y, par) stats::dexp(y, par$rate, log = TRUE),
    fit = function(y, weights, par) list(rate = sum(weights) / sum(weights * y)),
    draw = function(n, par) stats::rexp(n, par$rate)
  )
)

family_inputs <- alist(
  model = hmm_model(draw_transition("mixing", 3, n), emission),
  drawn = simulate(model, n = n),
  y = drop(as.matrix(drawn[setdiff(names(drawn), c("id", "state"))]))
)

family_calls <- alist(
  hmm_loglik(model, y), hmm_decode(model, y), simulate(model, n = n),
  hmm_fit(model, y, method = "em", max_iter = 5, tol = 0), hmm_fit(model, y)
)

log_density_inputs <- alist(
  job = new_job("normal", 3, n),
  model = hmm_model(job$transition, emit_log_density()),
  y = log(job_densities(job))
)

time_at_sizes <- function(calls, recipes, family = "") {
  bind_rows(lapply(calls, function(call) {
    times <- lapply(function_sizes, function(n) time_call(call, lazy_inputs(recipes, n)))
    data.frame(
      family = family, call = as_code(call), small_ms = times$small$ms, large_ms = times$large$ms,
      problem = toString(setdiff(c(times$small$problem, times$large$problem), ""))
    )
  }))
}

untimed_exports <- function() {
  timed <- c(function_calls, family_emissions, family_calls, log_density_inputs, cliff_groups)
  named <- unlist(lapply(unlist(timed), all.names))
  setdiff(getNamespaceExports("hmmkit"), named)
}

bench_functions <- function() {
  set.seed(1)
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  by_family <- Map(function(emission, family) {
    time_at_sizes(family_calls, c(family_inputs, emission = emission), family)
  }, family_emissions, names(family_emissions))
  table <- rbind(
    time_at_sizes(function_calls, function_inputs), bind_rows(by_family),
    time_at_sizes(family_calls[1:2], log_density_inputs, "log_density")
  )
  slowest <- function(ms) utils::head(table[order(-ms), ], 10)
  write_report("functions", "Every function and family", table, c(
    paste0("Three states, on ", paste(count_text(function_sizes), collapse = " and "), " steps."),
    paste0("Exports that no part times: ", toString(sort(untimed_exports())), ".")
  ), list(
    "Slowest on large data" = slowest(table$large_ms),
    "Slowest on small data" = slowest(table$small_ms),
    "All calls" = table
  ))
  all(table$problem == "")
}
