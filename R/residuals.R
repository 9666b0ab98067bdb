#' Pseudo-residuals and fitted values
#'
#' A normal pseudo-residual is \eqn{\Phi^{-1}(F_t(y_t))}, where \eqn{F_t} is the model's
#' distribution function for row t. Under the true model they are standard normal. For counts,
#' symbols and exact zeros the probability is drawn evenly from the jump in \eqn{F_t}, so use
#' [set.seed()]. A multivariate response has one for each variable, from its marginal law, and
#' angles are counted from \eqn{-\pi}. None is larger than 37.5, where a tail probability reaches
#' the least double.
#'
#' A fitted value is the mean of the states' laws, weighted by the smoothed state probabilities. For
#' symbols it is their probabilities, and for angles the mean direction.
#'
#' @param object A model or a fit.
#' @param type `"forecast"` conditions on the earlier rows, which makes the residuals independent.
#'   `"conditional"` conditions on all other rows, which shows outliers best. With an
#'   autoregression, later rows enter through the state probabilities alone.
#' @inheritParams hmm_loglik
#' @return A value for each row of `data`: a vector, or a matrix with a column for each variable. A
#'   list of sequences gives a list. The residual of a missing observation is `NA`.
#' @examples
#' fit <- hmm_fit(Nile, n_states = 2)
#' qqnorm(residuals(fit))
#' head(fitted(fit))
#' @export
residuals.hmmkit_model <- function(
  object,
  type = c("forecast", "conditional"),
  data = NULL,
  id = NULL,
  ...,
  unknown = "error",
  threads = NULL
) {
  check_no_dots(...)
  type <- check_choice(type, c("forecast", "conditional"), "type")
  spec <- prepare(object, data, id, threads, unknown)
  shaped_columns(residual_columns(spec, type), spec$obs)
}

#' @rdname residuals.hmmkit_model
#' @export
fitted.hmmkit_model <- function(
  object,
  data = NULL,
  id = NULL,
  ...,
  unknown = "error",
  threads = NULL
) {
  check_no_dots(...)
  spec <- prepare(object, data, id, threads, unknown)
  shaped_columns(fitted_columns(spec), spec$obs)
}

shaped_columns <- function(columns, obs) {
  shaped_like_input(if (ncol(columns) == 1) c(columns) else columns, obs)
}

# In sequence order, with a named column for each variable.
residual_columns <- function(spec, type) {
  weights <- state_probabilities(spec, smooth = type == "conditional", leave_out = TRUE)
  of_response <- function(k) {
    emission <- emissions_of(spec$model)[[k]]
    values <- if (emission$family == "custom") {
      custom_residuals(emission, spec$emissions[[k]]$values, weights)
    } else {
      mixture_of(spec, k, seq_len(nrow(weights)), weights, "residual", draw_seed())
    }
    matrix(values, nrow(weights), dimnames = list(NULL, law_columns(spec$model, k)))
  }
  do.call(cbind, lapply(lawful_responses(spec$model), of_response))
}

custom_residuals <- function(emission, y, weights) {
  below <- function(y) rowSums(weights * custom_by_state(emission, "cdf", y))
  p <- below(y)
  if (isTRUE(emission$discrete)) {
    p <- p + stats::runif(length(p)) * (below(y - 1) - p)
  }
  stats::qnorm(pmin(pmax(p, 1e-300), 1 - 1e-16))
}

mean_columns <- function(model, k) {
  emission <- emissions_of(model)[[k]]
  if (emission$family != "categorical") {
    return(law_columns(model, k))
  }
  paste0(
    if (length(emissions_of(model)) > 1) paste0(law_columns(model, k), "."),
    emission_symbols(emission)
  )
}

fitted_columns <- function(spec, weights = state_probabilities(spec)) {
  of_response <- function(k) {
    means <- mixture_means(spec, k, seq_len(nrow(weights)), weights)
    response <- responses_of(spec$model)[[k]]
    if (!is.null(response$design)) {
      without_lags <- spec$emissions[[k]]$unconditioned %||% FALSE
      means[rows_without_covariates(response, spec$obs) | without_lags, ] <- NA
    }
    colnames(means) <- mean_columns(spec$model, k)
    means
  }
  do.call(cbind, lapply(lawful_responses(spec$model), of_response))
}
