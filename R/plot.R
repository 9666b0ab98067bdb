#' Plot a model or a fit
#'
#' Each plot is a ggplot object, which is drawn when it is printed and can be changed with `+`.
#' `ggplot2::autoplot()` gives the same. A state has the same colour in every plot, from a palette
#' that colour-blind readers can tell apart.
#'
#' @section Types:
#' * `"series"`: each variable, coloured by the Viterbi path, above the smoothed state
#'   probabilities. Sequences are laid end to end. Beyond 2,000 rows the probabilities are averaged
#'   over short stretches, and points that would hide each other are left out, but never a state's
#'   highest or lowest number in a stretch.
#' * `"density"`: a histogram of each variable, under each state's density times that state's share
#'   of the observations, and their sum. Where the density varies by row, it is averaged over 200 of
#'   the state's rows. Angles are shown from \eqn{-\pi} to \eqn{\pi}, and the zero mass of a
#'   continuous family has its own panel.
#' * `"transition"`: a diagram of the chain, or above 10 states a map of its matrix. With
#'   covariates, it is the matrix at their average.
#' * `"residuals"`: the one-step [pseudo-residuals][residuals.hmmkit_model] against normal
#'   quantiles, and their autocorrelation within sequences, with pointwise 95% bands. They are
#'   randomised for discrete families, so use [set.seed()].
#' * `"effects"`: [predictions][predict.hmmkit_model] over the range of each covariate, with the
#'   others at their median or commonest level.
#' * `"starts"`: the log-likelihood that each start of a fit reached, and the climb of the best.
#'   With a `pseudocount` or Viterbi training, it is the objective that [hmm_fit()] describes.
#'
#' @param x,object A model or a fit.
#' @param type What to draw; see below. The default is `"series"` where there are data, and
#'   otherwise `"transition"`.
#' @param ... For `plot()`, must be empty. `autoplot()` passes them to `plot()`.
#' @param effect For `"effects"`, what is predicted: `"transition"`, `"stationary"`, `"mean"` or
#'   `"initial"`. The default is the first that has covariates.
#' @param covariates For `"effects"`, the names of the covariates to vary. The default is all.
#' @param level For `"effects"`, the confidence level, or `NULL` for no intervals.
#' @inheritParams hmm_loglik
#' @return A ggplot object.
#' @seealso The plots of [forecasts][plot.hmmkit_forecast], of [hmm_select()]'s
#'   [criteria][plot.hmmkit_selection], and of the textbook's [trellis][plot.hmmkit_forward].
#' @examplesIf requireNamespace("ggplot2", quietly = TRUE)
#' set.seed(1)
#' fit <- hmm_fit(Nile, n_states = 2)
#' plot(fit) + ggplot2::labs(title = "The flow of the Nile")
#' plot(fit, "density")
#' plot(fit, "transition")
#' \donttest{
#' plot(fit, "residuals")
#' plot(fit, "starts")
#'
#' ozone <- hmm_fit(Ozone ~ Wind, airquality, n_states = 2, family = "gamma", transition = ~Temp)
#' plot(ozone, "effects", effect = "stationary")
#' }
#' @export
plot.hmmkit_model <- function(
  x,
  type = NULL,
  data = NULL,
  id = NULL,
  ...,
  effect = NULL,
  covariates = NULL,
  level = 0.95,
  unknown = "error",
  threads = NULL
) {
  check_no_dots(...)
  check_ggplot2()
  check_model(x, "x")
  type <- check_plot_type(type, has_data = !is.null(data %||% x[["data"]]))
  if (type != "effects" && !(is.null(effect) && is.null(covariates) && missing(level))) {
    abort("argument", "`effect`, `covariates` and `level` are only for `type = \"effects\"`.")
  }
  switch(
    type,
    series = plot_series(prepare(x, data, id, threads, unknown)),
    density = plot_density(prepare(x, data, id, threads, unknown)),
    transition = plot_transition(x),
    residuals = plot_residuals(prepare(x, data, id, threads, unknown)),
    effects = plot_effects(x, model_observations(x, data, id), effect, covariates, level),
    starts = plot_starts(x)
  )
}

#' @rdname plot.hmmkit_model
#' @exportS3Method ggplot2::autoplot
autoplot.hmmkit_model <- function(object, ...) plot(object, ...)

check_plot_type <- function(type, has_data) {
  if (is.null(type)) {
    return(if (has_data) "series" else "transition")
  }
  if (length(type) > 1 || !is.character(type)) {
    stop_argument("type", "the name of one plot", type, hint = "Pass data by name, as `data =`.")
  }
  types <- c("series", "density", "transition", "residuals", "effects", "starts")
  type <- check_choice(type, types, "type")
  if (!has_data && !type %in% c("transition", "starts")) {
    abort("data", "The ", type, " plot needs data, and `x` holds none.", hint = "Pass `data`.")
  }
  type
}
