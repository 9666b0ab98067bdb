# The covariance of the estimates, from the observed information.

most_covariance_parameters <- 2000

# Estimates at the edge of their range, where the likelihood is not a parabola.
is_on_boundary <- function(table, rows) {
  edge <- ifelse(table$field == "initial", 1e-5, min(1e-5, 1e-2 / rows))
  is_positive <- table$link == "log"
  has_floor <- is_probability(table$link) | is_positive & table$field %in% may_be_zero
  # Beyond these, a negative binomial is a Poisson and a t is a normal.
  limit <- c(size = 1e6, df = 1e4)[table$field]
  is_at_limit <- is_positive & !is.na(limit) & table$value > limit
  unname(
    has_floor & table$value < edge | table$link == "logit" & table$value > 1 - edge | is_at_limit
  )
}

refit_problem <- function(fit) {
  own_data(fit)
  control <- replace(fit_control(fit$settings), "method", "auto")
  blocks <- model_blocks(fit)
  spec <- make_spec(fit, model_observations(fit), NULL, control$unknown, blocks)
  problem <- fit_problem(fit, blocks, spec, fit$constraints, control)
  if (length(problem$customs) > 0) {
    with_remote(problem, custom_expectation(problem, TRUE), "nothing")
  } else {
    problem
  }
}

# `root` has a column for each direction that the data determine, and `tcrossprod(root)` is the
# covariance. Parameters on the boundary are held there, and those that move along a direction in
# which the likelihood is flat have no standard error. `flat_root` has those directions, each as
# long as the least curvature that counts would make it.
fit_covariance <- function(fit) {
  problem <- refit_problem(fit)
  table <- parameter_table(fit, problem$blocks)
  held <- held_parameters(fit, table)
  on_boundary <- setdiff(which(is_on_boundary(table, problem$spec$obs$rows)), held)
  directions <- free_directions(table, fit$constraints$ties, c(held, on_boundary))
  if (length(directions$index) > most_covariance_parameters) {
    abort(
      "memory",
      sprintf("The fit has %s free parameters, ", big(length(directions$index))),
      sprintf("and standard errors are limited to %s.", big(most_covariance_parameters))
    )
  }
  information <- engine_information(problem$spec, problem$plan, directions$index, directions$by)
  if (inherits(information, "hmmkit_failure")) {
    stop_fit(information, problem, NULL)
  }
  basis <- matrix(0, nrow(table), length(directions$index))
  basis[cbind(
    as.integer(unlist(directions$index)),
    rep(seq_len(ncol(basis)), lengths(directions$index))
  )] <- unlist(directions$by)
  is_unitless <- table$link[vapply(directions$index, `[`, 1L, 1)] == "coefficient"
  split <- split_information(information, is_unitless)
  in_user_units <- function(x) {
    convert <- function(k) to_user_units(x[, k], problem$scalings)
    matrix(vapply(seq_len(ncol(x)), convert, double(nrow(x))), nrow(x))
  }
  # A probability that is one because the rest of its row is on the boundary is there too.
  is_stuck <- rowSums(basis != 0) == 0 & table$row %in% stats::na.omit(table$row[on_boundary])
  list(
    table = table,
    scaled = problem$spec$parameters,
    root = in_user_units(basis %*% split$root),
    flat_root = in_user_units(basis %*% split$flat_root),
    is_flat = rowSums(abs(basis %*% split$flat) > 0.03) > 0,
    on_boundary = seq_len(nrow(table)) %in% setdiff(c(on_boundary, which(is_stuck)), held)
  )
}

# An inverse square root on the directions with positive curvature, and the other directions.
split_information <- function(information, is_unitless) {
  if (nrow(information) == 0) {
    return(list(root = information, flat = information, flat_root = information))
  }
  information[!is.finite(information)] <- 0
  # Scaling by the diagonal would hide a coefficient that the data say nothing about.
  scale <- sqrt(pmax(abs(diag(information)), ifelse(is_unitless, 100, 1e-300)))
  spectrum <- eigen(information / outer(scale, scale), symmetric = TRUE)
  least_curvature <- 1e-7
  is_curved <- spectrum$values > least_curvature
  root <- spectrum$vectors / outer(scale, sqrt(pmax(spectrum$values, least_curvature)))
  list(
    root = root[, is_curved, drop = FALSE],
    flat = spectrum$vectors[, !is_curved, drop = FALSE],
    flat_root = root[, !is_curved, drop = FALSE]
  )
}

standard_errors <- function(estimates) {
  replace(sqrt(rowSums(estimates$root^2)), estimates$on_boundary | estimates$is_flat, NA)
}

boundary_notes <- function(estimates, rows = seq_len(nrow(estimates$table))) {
  note <- function(is_named, why) {
    names <- estimates$table$name[intersect(which(is_named), rows)]
    if (length(names) > 0) paste0(why, ", so without a standard error: ", listed(names), ".")
  }
  c(
    note(estimates$on_boundary, "On the boundary"),
    note(estimates$is_flat, "Not determined by the data")
  )
}
