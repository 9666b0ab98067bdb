# The object that a fit returns.

fit_fields <- c(
  "loglik",
  "trace",
  "iterations",
  "converged",
  "starts",
  "occupancy",
  "data",
  "settings",
  "nobs"
)

# A model, or a fit without its data and its history.
bare_model <- function(model) {
  if (inherits(model, "hmmkit_fit")) {
    model[fit_fields] <- NULL
    class(model) <- "hmmkit_model"
  }
  model
}

# Without what would tie a saved fit to its caller's frames or to other data.
stored_settings <- function(settings, obs) {
  store <- function(x) {
    if (is_formula(x)) {
      detach_formula(x, colnames(obs$data))
    } else if (inherits(x, "hmmkit_model")) {
      bare_model(x)
    } else if (length(formulas_in(x)) > 0) {
      lapply(x, store)
    } else {
      x
    }
  }
  lapply(settings[!names(settings) %in% c("progress", "threads")], store)
}

new_fit <- function(problem, outcome, settings, data) {
  fit <- with_parameters(problem, outcome$parameters)
  starts <- c(list(start = seq_along(outcome$starts$loglik)), outcome$starts)
  starts$loglik[is.nan(starts$loglik)] <- NA
  starts$best <- starts$start == outcome$winner
  fit[c("loglik", "trace", "converged")] <- outcome[c("loglik", "trace", "converged")]
  fit$iterations <- length(outcome$trace) - 1L
  fit$starts <- as_frame(starts)
  fit$occupancy <- stats::setNames(outcome$occupancy, fit$states)
  fit$constraints <- problem$constraints
  fit$settings <- settings
  fit$data <- data
  class(fit) <- c("hmmkit_fit", "hmmkit_model")
  fit
}

#' The best model of an interrupted fit
#'
#' Ctrl-C stops [hmm_fit()] within half a second. The best model that it had found is kept, and can
#' be used as it is or as the start of another fit.
#'
#' @return The fit, or `NULL` if none was stopped, or if the last was stopped before it had found
#'   the likelihood of any model.
#' @examples
#' # After an interrupt, carry on with hmm_fit(hmm_last_fit()).
#' hmm_last_fit()
#' @export
hmm_last_fit <- function() {
  fit <- the$last_fit
  # A race that was stopped early had judged it on a sample.
  if (!is.null(fit) && holds_data(fit)) {
    fit$loglik <- total_loglik(prepare_as_fitted(fit))
  }
  fit
}
