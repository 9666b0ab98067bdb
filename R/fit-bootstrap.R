# The parametric bootstrap.

# A row of estimates for each data set drawn from the fit.
bootstrap_estimates <- function(fit, n_boot) {
  own_data(fit)
  families <- families_of(fit)
  if (any(families == "log_density")) {
    abort("model", "Log-densities cannot be simulated, so there is no bootstrap for them.")
  }
  obs <- model_observations(fit)
  control <- fit_control(fit$settings)
  blocks <- model_blocks(fit)
  table <- parameter_table(fit, blocks)
  # An estimate on the boundary could never leave it.
  lifted <- which(is_on_boundary(table, obs$rows) & is_probability(table$link))
  lifted <- setdiff(lifted, held_parameters(fit, table))
  draw <- sample_drawer(fit, obs)
  refit <- function(replicate) {
    spec <- make_spec(fit, draw(), blocks = blocks)
    spec$parameters[lifted] <- pmax(spec$parameters[lifted], 1e-10 / length(lifted))
    problem <- fit_problem(fit, blocks, spec, fit$constraints, control)
    outcome <- run_fit(problem, FALSE, control, NULL)
    if (!is.null(outcome$stopped_by)) {
      stop_fit(outcome$stopped_by, problem, NULL)
    }
    to_user_units(outcome$parameters, problem$scalings)
  }
  draws <- matrix(vapply(seq_len(n_boot), refit, table$value), ncol = n_boot)
  # Angles either side of pi are neighbours.
  angles <- table$owner %in% which(families == "vonmises") & table$field == "mu"
  draws[angles, ] <- table$value[angles] + wrap_angle(draws[angles, ] - table$value[angles])
  t(draws)
}

# A function that draws observations with the same sequences, covariates and missing values.
sample_drawer <- function(fit, obs) {
  gaps <- lapply(seq_along(emissions_of(fit)), function(k) {
    x <- whole(raw_response(k, fit, obs))
    c(if (is_text(x)) is_missing_value(x) else is.na(x))
  })
  sizes <- lapply(binomial_sizes(fit, obs), function(size) {
    if (!is.null(size)) replace(size, is.na(size), 1)
  })
  with_gaps <- function(x, gaps) replace(in_input_order(x, obs), gaps, NA)
  function() {
    drawn <- draw_responses(fit, obs, sizes)
    obs$responses <- Map(with_gaps, drawn$responses, gaps)
    if (!is.null(obs$known)) {
      obs$known <- with_gaps(as_states(drawn$states, fit$states), is_missing_value(obs$known))
    }
    obs
  }
}
