#' Multivariate normal emissions
#'
#' A row may miss some of its variables, and then counts by the density of the others.
#'
#' @param mean A matrix of states by variables. Its column names are matched to the data's.
#' @param sigma A list with a covariance matrix for each state, or one matrix for all states.
#' @param covariance The structure that a fit keeps: `"full"`, `"diagonal"`, or `"tied"` for one
#'   full matrix that all states share.
#' @param ... Must be empty.
#' @return An object of class `hmmkit_emission`.
#' @examples
#' geyser <- emit_mvnormal(
#'   mean = cbind(eruptions = c(2, 4.3), waiting = c(55, 80)),
#'   sigma = list(diag(c(0.1, 35)), diag(c(0.2, 35)))
#' )
#' hmm_loglik(hmm_model(matrix(0.5, 2, 2), geyser), faithful)
#' @export
emit_mvnormal <- function(mean, sigma, covariance = c("full", "diagonal", "tied"), ...) {
  check_no_dots(...)
  mean <- check_parameter(as_numeric_matrix(mean, "mean"), "mean", "identity")
  check_labels(colnames(mean), "The column names of `mean`")
  covariance <- check_choice(covariance, covariance_types, "covariance")
  sigma <- check_covariances(sigma, ncol(mean), colnames(mean), covariance)
  fields <- align_fields(list(mean = mean, sigma = sigma))
  colnames(fields$mean) <- colnames(mean)
  new_emission("mvnormal", c(fields, covariance = covariance))
}

check_covariance <- function(sigma, d, variables, covariance) {
  sigma <- check_parameter(as_numeric_matrix(sigma, "sigma"), "sigma", "identity")
  if (any(dim(sigma) != d)) {
    stop_argument("sigma", paste0("made of ", d, " x ", d, " matrices, to match `mean`"), sigma)
  }
  order <- match_states(colnames(sigma), variables, "`sigma`", "variables") %||% seq_len(d)
  sigma <- sigma[order, order, drop = FALSE]
  if (!isSymmetric(unname(sigma), tol = 1e-8) || inherits(try(chol(sigma), TRUE), "try-error")) {
    abort("model", "Each matrix in `sigma` must be symmetric and positive definite.")
  }
  if (covariance == "diagonal" && any(sigma[lower.tri(sigma)] != 0)) {
    abort("model", "With `covariance = \"diagonal\"`, each matrix in `sigma` must be diagonal.")
  }
  sigma
}

check_covariances <- function(sigma, d, variables, covariance) {
  if (missing(sigma)) {
    stop_missing("sigma")
  }
  if (!is.list(sigma) || is.data.frame(sigma) || length(sigma) == 0) {
    sigma <- list(sigma)
  }
  sigma <- lapply(sigma, check_covariance, d, variables, covariance)
  if (covariance == "tied" && length(unique(lapply(sigma, unname))) > 1) {
    abort("model", "With `covariance = \"tied\"`, the matrices in `sigma` must be equal.")
  }
  sigma
}

#' Mixtures of normals as emissions
#'
#' Each state emits from its own mixture of normal components.
#'
#' @param weight A matrix of states by components whose rows sum to 1.
#' @param mean A matrix of states by components. For the multivariate form, an array of states by
#'   components by variables.
#' @param sd A matrix of states by components, or one number.
#' @param sigma A list with an element for each state, which is a list with a covariance matrix for
#'   each component; or one matrix for all.
#' @inheritParams emit_mvnormal
#' @return An object of class `hmmkit_emission`.
#' @examples
#' returns <- 100 * diff(log(EuStockMarkets[, "DAX"]))
#' heavy_tails <- emit_normal_mixture(
#'   weight = rbind(calm = c(0.9, 0.1), wild = c(0.9, 0.1)),
#'   mean = matrix(0, 2, 2),
#'   sd = rbind(c(0.6, 1.5), c(1.3, 3))
#' )
#' hmm_loglik(hmm_model(rbind(c(0.99, 0.01), c(0.02, 0.98)), heavy_tails), returns)
#' @export
emit_normal_mixture <- function(weight, mean, sd, ...) {
  check_no_dots(...)
  weight <- check_probability_rows(weight, "weight")
  shaped <- function(x, arg, range) {
    x <- check_parameter(as_numeric_matrix(x, arg), arg, range)
    if (length(x) > 1 && !identical(dim(x), dim(weight))) {
      stop_argument(arg, paste("shaped like `weight`, which is", describe(weight)), x)
    }
    if (length(x) == 1) array(x, dim(weight)) else x
  }
  fields <- list(
    weight = weight,
    mean = shaped(mean, "mean", "identity"),
    sd = shaped(sd, "sd", "log")
  )
  new_emission("normal_mixture", align_fields(fields))
}

#' @rdname emit_normal_mixture
#' @export
emit_mvnormal_mixture <- function(
  weight,
  mean,
  sigma,
  covariance = c("full", "diagonal", "tied"),
  ...
) {
  check_no_dots(...)
  weight <- check_probability_rows(weight, "weight")
  covariance <- check_choice(covariance, covariance_types, "covariance")
  if (missing(mean) || length(dim(mean)) != 3 || !identical(dim(mean)[1:2], dim(weight))) {
    abort(
      "model",
      "`mean` must be an array of states by components by variables, to match `weight`."
    )
  }
  mean <- check_parameter(mean, "mean", "identity")
  variables <- check_labels(dimnames(mean)[[3]], "The variable names of `mean`")
  check <- function(sigma) check_covariances(sigma, dim(mean)[3], variables, covariance)
  if (missing(sigma) || !is.list(sigma)) {
    sigma <- rep(list(rep(check(sigma), ncol(weight))), nrow(weight))
  }
  sigma <- lapply(sigma, check)
  if (length(sigma) != nrow(weight) || any(lengths(sigma) != ncol(weight))) {
    abort("model", "`sigma` must have a list for each state, with a matrix for each component.")
  }
  # Tied matrices must be equal across states too.
  check(unlist(sigma, recursive = FALSE))
  fields <- align_fields(list(weight = weight, mean = mean, sigma = sigma))
  new_emission("mvnormal_mixture", c(fields, covariance = covariance))
}
