quiet_fit <- function(...) {
  suppressMessages(hmm_fit(...))
}

fit_errors <- function(fit) {
  sqrt(diag(suppressMessages(vcov(fit))))
}

fit_df <- function(fit) {
  attr(logLik(fit), "df")
}

# A two-state chain with a normal `y`, and covariates of which `x` drives its moves and means.
chain_data <- function(n = 500, seed = 1) {
  set.seed(seed)
  x <- rnorm(n)
  state <- rep(1L, n)
  for (t in 2:n) {
    leaves <- runif(1) < plogis(c(-2 + 0.8 * x[t], -1.5 - 0.5 * x[t])[state[t - 1]])
    state[t] <- if (leaves) 3L - state[t - 1] else state[t - 1]
  }
  data.frame(
    y = rnorm(n, c(0, 4)[state] + 0.5 * x),
    x = x,
    z = runif(n, 1000, 5000),
    g = factor(sample(c("a", "b", "c"), n, replace = TRUE)),
    id = (seq_len(n) - 1) %/% 20 + 1,
    state = state
  )
}

normal_start <- function() {
  hmm_model(two_state_moves, emit_normal(c(1, 3), c(1.5, 1.5)), c(0.5, 0.5))
}

# The log-likelihood around a fit along each free direction, in units of its standard error.
loglik_surface <- function(fit) {
  errors <- fit_errors(fit)
  table <- parameter_table(fit)
  held <- c(held_parameters(fit, table), which(is.na(errors)))
  free <- free_directions(table, fit$constraints$ties, held)
  along <- function(index, by) replace(0 * table$value, index, by * errors[index[1]])
  basis <- do.call(cbind, Map(along, free$index, free$by))
  list(basis = basis, errors = errors, at = function(step) {
    hmm_loglik(unflatten(fit, table$value + c(basis %*% step)))
  })
}

# A slope of 1e-3 means that the estimate is a thousandth of a standard error from the top.
expect_maximum <- function(fit) {
  surface <- loglik_surface(fit)
  steps <- diag(1e-3, ncol(surface$basis))
  slopes <- apply(steps, 1, function(step) (surface$at(step) - surface$at(-step)) / 2e-3)
  testthat::expect_lt(max(abs(slopes)), 1e-3)
  testthat::expect_equal(fit$loglik, hmm_loglik(fit), tolerance = 1e-12)
}

# Differences of the likelihood itself, which use none of the engine's gradients.
expect_exact_covariance <- function(fit) {
  surface <- loglik_surface(fit)
  size <- ncol(surface$basis)
  hessian <- optimHess(double(size), surface$at, control = list(ndeps = rep(5e-3, size)))
  expected <- surface$basis %*% solve(-hessian, t(surface$basis))
  gaps <- (suppressMessages(vcov(fit)) - expected) / outer(surface$errors, surface$errors)
  testthat::expect_lt(max(abs(gaps), na.rm = TRUE), 1e-3)
}

expect_fit_error <- function(call, pattern) {
  testthat::expect_error(call, pattern, class = "hmmkit_error")
}

# Other processes need the package to be installed, and not just loaded from its source.
installed_library <- function() {
  path <- getNamespaceInfo("hmmkit", "path")
  testthat::skip_if_not(file.exists(file.path(path, "Meta")), "hmmkit is not installed")
  dirname(path)
}
