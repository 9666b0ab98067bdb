#' Plot the criteria for the number of states
#'
#' AIC and BIC against the number of states. Lower is better. A ring marks the chosen fit, and a
#' cross a fit with a collapsed state, whose criteria are not to be trusted.
#'
#' @param x,object A result of [hmm_select()].
#' @inheritParams plot.hmmkit_model
#' @return A ggplot object.
#' @examplesIf requireNamespace("ggplot2", quietly = TRUE)
#' set.seed(1)
#' plot(hmm_select(as.vector(discoveries), n_states = 1:4, family = "poisson"))
#' @export
plot.hmmkit_selection <- function(x, ...) {
  check_no_dots(...)
  check_ggplot2()
  reading("selection", plot_criteria(x))
}

plot_criteria <- function(x) {
  table <- x$table
  criteria <- data.frame(
    n_states = table$n_states,
    criterion = rep(c("AIC", "BIC"), each = nrow(table)),
    value = c(table$AIC, table$BIC),
    collapsed = table$collapsed
  )
  is_chosen <- criteria$criterion == x$criterion & criteria$n_states == length(x$best$states)
  place <- mapping(x = "n_states", y = "value")

  new_plot(criteria, x = "n_states", y = "value") +
    (if (nrow(table) > 1) ggplot2::geom_line(mapping(linetype = "criterion"))) +
    ggplot2::geom_point(mapping(shape = "criterion"), size = 2) +
    layer_of(ggplot2::geom_point, criteria[is_chosen, ], place, shape = 1, size = 6) +
    layer_of(ggplot2::geom_point, criteria[criteria$collapsed, ], place, shape = 4, size = 5) +
    ggplot2::scale_x_continuous("Number of states", breaks = table$n_states) +
    ggplot2::scale_shape(NULL) +
    ggplot2::scale_linetype(NULL) +
    ggplot2::labs(
      y = "Criterion (lower is better)",
      caption = caption(
        paste0("The ring marks the best fit by ", x$criterion, "."),
        if (any(table$collapsed)) "A cross marks a fit with a collapsed state."
      )
    )
}

#' @rdname plot.hmmkit_selection
#' @exportS3Method ggplot2::autoplot
autoplot.hmmkit_selection <- function(object, ...) plot(object, ...)
