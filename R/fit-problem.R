# From the settings of a fit to the problem that the engine solves.

initial_problem <- function(settings, obs, start, control) {
  model <- fit_template(settings, obs, start)
  blocks <- model_blocks(model)
  spec <- make_spec(model, obs, settings[["threads"]], control$unknown, blocks)
  check_responses_observed(spec)
  constraints <- fit_constraints(settings, spec, blocks, start)
  problem <- fit_problem(model, blocks, spec, constraints, control)
  if (control$pseudocount > 0 && !any(vapply(blocks, takes_pseudocount, TRUE))) {
    warn("`pseudocount` has no effect, since it does not act on probabilities with covariates.")
  }
  problem
}

# The same for a plain model and bare numbers, which the engine checks as it reads them.
tidy_problem <- function(settings, obs, control) {
  spec <- tidy_fit_spec(settings, obs)
  if (is.null(spec)) {
    return(NULL)
  }
  model <- spec$model
  if (is.matrix(obs$data)) {
    check_independent(obs$data, emission_labels(unclass(model$emission)), code(obs$arg))
  }
  blocks <- model_blocks(model)
  fit_problem(model, blocks, spec, fit_constraints(settings, spec, blocks, model), control)
}

fit_control <- function(settings) {
  given <- function(name, check, ...) {
    if (!is.null(settings[[name]])) check(settings[[name]], name, ...)
  }
  list(
    method = check_choice(settings[["method"]] %||% "auto", c("auto", "em", "viterbi"), "method"),
    max_iter = given("max_iter", check_count, least = 0) %||% 2000L,
    capped_by_user = !is.null(settings[["max_iter"]]),
    tol = given("tol", check_nonnegative) %||% 1e-9,
    n_starts = given("n_starts", check_count, most = 10000),
    pseudocount = given("pseudocount", check_nonnegative) %||% 0,
    unknown = settings[["unknown"]] %||% "error",
    progress = given("progress", check_flag) %||% FALSE
  )
}
